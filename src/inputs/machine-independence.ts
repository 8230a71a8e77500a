import { tmpdir } from 'node:os'
import type { Substitutions } from '../masks/index.js'
import type { ExecContext } from '../runners/index.js'
import { homeFolder } from '../sandbox/index.js'
import { escapeRegExp } from '../support/index.js'

const usualEnv = { TZ: 'UTC', LC_ALL: 'C.UTF-8', LANGUAGE: '', COLUMNS: '80', PYTHONHASHSEED: '0', TMPDIR: '/tmp' }

/** Variables that would otherwise make the output depend on whose shell started tieoff. The plan's own win. */
export function pinnedVariables(planned: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(usualEnv).filter(([name]) => !Object.hasOwn(planned, name)))
}

/** The folders and ports that differ between a recording and a grading, though not between two recordings. */
export function machineSubstitutions({ root, env }: ExecContext, ...ports: string[]): Substitutions {
  const services = Object.keys(env).filter((name) => name.endsWith('_PORT') && env[name.replace(/PORT$/, 'DATA')])
  const folders = { '<tree>': root, '<virtualenv>': env.VIRTUAL_ENV ?? '', '<home>': homeFolder(), '/tmp': tmpdir() }
  const longestFirst = Object.entries(folders).sort(([, a], [, b]) => b.length - a.length)
  const substitutions: Substitutions = []
  for (const [name, folder] of longestFirst) {
    if (folder.length > 1 && folder !== name)
      substitutions.push([new RegExp(`(?<![\\w.-](?<!\\\\[nrt]))${escapeRegExp(folder)}(?![\\w-])`, 'g'), name])
  }
  for (const port of [...ports, ...services.map((name) => env[name])])
    substitutions.push([new RegExp(`(?<=\\w:|%3A|port\\W{1,4})${port}\\b`, 'gi'), '<port>'])
  return substitutions
}
