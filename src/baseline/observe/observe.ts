import { tmpdir } from 'node:os'
import { findAppService } from '../../environment/index.js'
import { commandText } from '../../plan/index.js'
import type { ExecContext } from '../../runners/index.js'
import { homeFolder } from '../../sandbox/index.js'
import { CannotRunError, clipStart, escapeRegExp } from '../../support/index.js'
import type { PreparedTree, RunningService } from '../../test-environment/index.js'
import type { BaselineSpec } from '../format.js'
import { observeCommands } from './commands.js'
import { observeRequests } from './http.js'
import { createOutputReader, type Observation, type Substitutions } from './output.js'
import { restoreFiles } from './tree-files.js'

/** Runs all the cases once, on the tree as it was built and with fresh services, as a recording finds them. */
export function observe(spec: BaselineSpec, tree: PreparedTree, runIndex = 0): Promise<Observation[]> {
  const { settings, runtime } = tree.environment
  const env = pinnedVariables(settings.env)
  return tree.use(async (execContext) => {
    const createReader = (...ports: string[]) =>
      createOutputReader(machineSubstitutions(execContext, ...ports), spec.masks)
    if (!spec.requests) return observeCommands(spec, { execContext, tree, env, runIndex, read: createReader() })
    restoreFiles(execContext.root, spec.sealed)
    const app = await startApp(spec, tree, env)
    const now = Date.now()
    if (app.failure) {
      const trouble = `was not sent: the app ${app.failure.message}`
      return [{ name: spec.requests[0]?.name ?? '', began: now, ended: now, parts: {}, trouble }]
    }
    const { port } = new URL(app.url)
    const url = `http://127.0.0.1:${port}`
    const read = createReader(port)
    const observed = await observeRequests(spec, { url, read, limitMs: tree.limitMs, signal: runtime.signal })
    const unanswered = observed.find(({ trouble }) => trouble)
    if (unanswered) unanswered.trouble += `\n${clipStart(app.log(), 1000)}`.trimEnd()
    return observed
  })
}

function startApp(spec: BaselineSpec, tree: PreparedTree, env: object): Promise<RunningService> {
  const { command, dir, service } = spec
  if (command.length === 0) {
    const name = service ?? findAppService(tree.environment.settings.services)
    if (name) return tree.serve(name)
    throw new CannotRunError('A baseline sends requests to the app, but the plan\'s "services" has none. Add it there.')
  }
  const variables = Object.entries(env).map((pair) => pair.join('='))
  // The port is known only to the shell that starts it.
  const words =
    command[0] === '/bin/sh' ? commandText(command) : commandText(command).replace(/\$\{?PORT\b\}?/g, `'"$PORT"'`)
  const start = `export ${variables.join(' ')}; cd ${commandText([`./${dir}`])} && ${words}`
  return tree.serve('baseline', { start })
}

const usualEnv = { TZ: 'UTC', LC_ALL: 'C.UTF-8', LANGUAGE: '', COLUMNS: '80', PYTHONHASHSEED: '0', TMPDIR: '/tmp' }

/** Variables that would otherwise make the output depend on whose shell started tieoff. The plan's own win. */
function pinnedVariables(planned: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(usualEnv).filter(([name]) => !Object.hasOwn(planned, name)))
}

/** The folders and ports that differ between a recording and a grading, though not between two recordings. */
function machineSubstitutions({ root, env }: ExecContext, ...ports: string[]): Substitutions {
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
