import { findAppService } from '../../environment/index.js'
import type { GradingContext } from '../../grading/index.js'
import { commandText } from '../../plan/index.js'
import { CannotRunError, clipStart } from '../../support/index.js'
import type { PreparedTree, RunningService } from '../../test-environment/index.js'
import type { BaselineSpec } from '../format.js'
import { observeCommands } from './commands.js'
import { observeRequests } from './http.js'
import { machineSubstitutions, pinnedVariables } from './machine-differences.js'
import { createOutputReader, type Observation } from './output.js'
import { restoreFiles } from './tree-files.js'

/** Runs all the cases once, on the tree as it was built and with fresh services, as a recording finds them. */
export function observe(
  recipe: BaselineSpec,
  grader: GradingContext,
  stage: PreparedTree,
  turn = 0,
): Promise<Observation[]> {
  const env = pinnedVariables(grader.chain.settings.env)
  return stage.use(async (site) => {
    if (!recipe.requests)
      return observeCommands(recipe, {
        site,
        stage,
        env,
        turn,
        read: createOutputReader(machineSubstitutions(site), recipe.masks),
      })
    restoreFiles(site.root, recipe.sealed)
    const app = await serve(recipe, grader, stage, env)
    const now = Date.now()
    if (app.failure) {
      const trouble = `was not sent: the app ${app.failure.message}`
      return [{ name: recipe.requests[0]?.name ?? '', began: now, ended: now, parts: {}, trouble }]
    }
    const { port } = new URL(app.url)
    const read = createOutputReader(machineSubstitutions(site, port), recipe.masks)
    const url = `http://127.0.0.1:${port}`
    const observed = await observeRequests(recipe, { url, read, limitMs: stage.limitMs, signal: grader.runtime.signal })
    const unanswered = observed.find(({ trouble }) => trouble)
    if (unanswered) unanswered.trouble += `\n${clipStart(app.log(), 1000)}`.trimEnd()
    return observed
  })
}

function serve(
  { command, dir, service }: BaselineSpec,
  { chain }: GradingContext,
  stage: PreparedTree,
  env: object,
): Promise<RunningService> {
  if (command.length === 0) {
    const name = service ?? findAppService(chain.settings.services)
    if (name) return stage.serve(name)
    throw new CannotRunError('A baseline sends requests to the app, but the plan\'s "services" has none. Add it there.')
  }
  const variables = Object.entries(env).map((pair) => pair.join('='))
  // The port is known only to the shell that starts it.
  const words =
    command[0] === '/bin/sh' ? commandText(command) : commandText(command).replace(/\$\{?PORT\b\}?/g, `'"$PORT"'`)
  return stage.serve('baseline', {
    start: `export ${variables.join(' ')}; cd ${commandText([`./${dir}`])} && ${words}`,
  })
}
