import { type Suite, type SuitePart, traceCommand } from '../../runners/index.js'
import type { Failure } from '../../store/index.js'
import { formatDuration } from '../../support/index.js'
import { type PreparedTree, requiredSuites, viewTree } from '../../test-environment/index.js'
import type { Grading, GradingContext, TestedContext } from '../context.js'
import { suiteFailure } from '../failures/report-failures.js'
import { type AlwaysTrees, prepareForAlways } from '../trees/prepare.js'

/** What the test command runs beside the runner, such as `eslint .` in `eslint . && jest`, unless `always` runs it too. */
export async function findTestCommandParts(context: GradingContext): Promise<SuitePart[]> {
  const parts = partsOf(requiredSuites(context))
  if (parts.length === 0) return []
  const project = viewTree(context.runtime.store, context.startFiles)
  const findLaunches = async (command: string) =>
    (await traceCommand(command, project)).launches.map(({ dir, words }) => JSON.stringify([dir, words]))
  const ofAlways = new Set((await Promise.all(context.settings.always.map(findLaunches))).flat())
  const ofParts = await Promise.all(parts.map(({ command }) => findLaunches(command)))
  return parts.filter((_, index) => !ofAlways.has(ofParts[index]?.[0] ?? ''))
}

/** The parts that passed at the start. The others were failing already, and are not required. */
export function requiredParts(context: TestedContext): SuitePart[] {
  return partsOf(requiredSuites(context)).filter(({ command }) => context.startResults.parts?.includes(command))
}

export async function runParts(prepared: PreparedTree, parts: SuitePart[]): Promise<Failure[]> {
  if (parts.length === 0) return []
  const timedOut = `did not finish within ${formatDuration(prepared.limitMs)}`
  return prepared.use(async (execContext) => {
    const failures: Failure[] = []
    for (const part of parts) {
      const run = await part.run(execContext)
      const message = run.kind === 'ran' ? run.report.problems[0]?.message : timedOut
      if (message !== undefined) failures.push(suiteFailure(part.command, message))
    }
    return failures
  })
}

/**
 * Runs the linters and type checks of the test command that the start tree lacked or failed. Each guards from the step
 * that adds or mends it, as a test does. They come from the delivered test command, and `requiredParts` from the frozen one.
 */
export async function runLaterLinters(delivered: Grading, trees: AlwaysTrees) {
  const { kept, startResults, asOpened } = delivered
  const required = kept.at(-1)?.verdict.linters ?? []
  const parts = await findTestCommandParts(delivered)
  const linters = parts.filter(({ isLinter, command }) => isLinter && !startResults.parts?.includes(command))
  const failures = linters.length > 0 ? await runParts(await prepareForAlways(delivered, trees), linters) : []
  const passing = linters.filter(({ command }) => !failures.some(({ test }) => test === command))
  const atStart = partsOf(asOpened.suites).map(({ command }) => command)
  return {
    passing: passing.map(({ command }) => command),
    stillPassing: passing.filter(({ command }) => required.includes(command)),
    failures: failures.filter(({ test }) => required.includes(test) || !atStart.includes(test)),
    lost: required
      .filter((command) => !linters.some((linter) => linter.command === command))
      .map((command) => suiteFailure(command, 'is no longer part of the test command')),
  }
}

const partsOf = (suites: Suite[]) => suites.flatMap(({ parts = [] }) => parts)
