import { tmpdir } from 'node:os'
import type { ExecContext } from '../../runners/index.js'
import { homeFolder } from '../../sandbox/index.js'
import { escapeRegExp } from '../../support/index.js'
import type { Substitutions } from './output.js'

const usual = { TZ: 'UTC', LC_ALL: 'C.UTF-8', LANGUAGE: '', COLUMNS: '80', PYTHONHASHSEED: '0', TMPDIR: '/tmp' }

/** Variables that would otherwise make the output depend on whose shell started tieoff. The plan's own win. */
export function pinnedVariables(planned: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(usual).filter(([name]) => !Object.hasOwn(planned, name)))
}

/** The folders and ports that differ between a recording and a grading, though not between two recordings. */
export function machineSubstitutions(
  { root, env }: Pick<ExecContext, 'root' | 'env'>,
  ...ports: string[]
): Substitutions {
  const services = Object.keys(env).filter((name) => name.endsWith('_PORT') && env[name.replace(/PORT$/, 'DATA')])
  const folders = { '<tree>': root, '<virtualenv>': env.VIRTUAL_ENV ?? '', '<home>': homeFolder(), '/tmp': tmpdir() }
  return [
    ...Object.entries(folders)
      .filter(([name, folder]) => folder.length > 1 && folder !== name)
      .sort(([, a], [, b]) => b.length - a.length)
      .map(([name, folder]): Substitutions[number] => [
        new RegExp(`(?<![\\w.-](?<!\\\\[nrt]))${escapeRegExp(folder)}(?![\\w-])`, 'g'),
        name,
      ]),
    ...[...ports, ...services.map((name) => env[name])].map((port): Substitutions[number] => [
      new RegExp(`(?<=\\w:|%3A|port\\W{1,4})${port}\\b`, 'gi'),
      '<port>',
    ]),
  ]
}
