import { findAppService } from '../../environment/index.js'
import { machineSubstitutions, pinnedVariables } from '../../inputs/index.js'
import { createOutputReader, type Observation } from '../../masks/index.js'
import { commandText } from '../../plan/index.js'
import { CannotRunError, clipStart } from '../../support/index.js'
import type { PreparedTree, RunningService } from '../../test-environment/index.js'
import type { BaselineSpec } from '../format.js'
import { observeCommands } from './commands.js'
import { observeRequests } from './http.js'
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
