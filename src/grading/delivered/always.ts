import { type Suite, type SuitePart, traceCommand } from '../../runners/index.js'
import {
  type Failure,
  type Files,
  type KnownErrors,
  type StartResults,
  suiteOwner,
  takeFrom,
} from '../../store/index.js'
import { formatDuration } from '../../support/index.js'
import { brokenFilesOf, idSet, type PreparedTree, requiredSuites, viewTree } from '../../test-environment/index.js'
import { hasFailed, runChecks } from '../checks/run-checks.js'
import type { Grading, GradingContext, TestedContext } from '../context.js'
import { reportedFailuresOf, withReportedFailures } from '../failures/command-report.js'
import { buildFailures, suiteFailure } from '../failures/report-failures.js'
import { type AlwaysTrees, composeTrees, prepareForAlways } from '../trees/grading-trees.js'
import { runRedAlways } from './red-always.js'

type FailingAtStart = Pick<StartResults, 'failed' | 'problems'>

interface AlwaysOptions {
  /** Parts of the test command to run too. */
  parts: SuitePart[]
  afterBuild?: Files
  /** The commands that may fail, with the errors that they may have. */
  red?: KnownErrors
  /** Given for the run on the start tree, whose results are not complete yet. */
  failingAtStart?: FailingAtStart
}

/** Runs the plan's `always` commands on the tree just as the agent left it. */
export async function runAlways(context: GradingContext, trees: AlwaysTrees, options: AlwaysOptions) {
  const { parts, afterBuild, red = {}, failingAtStart = context.startResults } = options
  const { always } = context.settings
  if (always.length + parts.length === 0) return { failures: [], stillRed: {}, slowestMs: 0 }
  const commands = always.filter((command) => !Object.hasOwn(red, command))
  const prepared = await prepareForAlways(context, trees, afterBuild)
  const checkResults = await runCommands(context, prepared, commands)
  const known = Object.entries(red).filter(([command]) => always.includes(command))
  const { failures: newErrors, stillRed } = await runRedAlways(prepared, Object.fromEntries(known))
  const failures = [...buildFailures(prepared), ...newErrors]
  for (const { index, cases } of checkResults) {
    const failed = cases.find(hasFailed)
    if (!failed) continue
    const command = commands[index] ?? ''
    const output = failed.failure ?? ''
    const old = new Set(failingAtStart ? [...idSet(failingAtStart.failed), ...brokenFilesOf(failingAtStart)] : [])
    // A second wait for a command that hangs is not worth the names of its tests.
    const needsReport = old.size > 0 || output.startsWith('exited')
    const reported = needsReport ? await reportedFailuresOf(prepared, command) : []
    // What failed at the start is not required, so a command that runs it is judged by its report, not its exit code.
    const fresh = reported.filter(({ id }) => !old.has(id))
    const message =
      reported.length > 0 && fresh.length === 0
        ? await findHiddenFailure(context, { ...trees, asLeft: afterBuild ?? trees.asLeft }, command)
        : withReportedFailures(output, fresh)
    if (message !== undefined) failures.push(suiteFailure(failed.name, message))
  }
  failures.push(...(await runParts(prepared, parts)))
  return { failures, stillRed, slowestMs: prepared.slowestMs }
}

/**
 * The old failures mask any new one that shows only in the exit code, such as a coverage threshold. So the command runs
 * once more without the files that hold them, and must then pass if it does on the start tree.
 */
async function findHiddenFailure(context: GradingContext, trees: AlwaysTrees, command: string) {
  const { startResults } = context
  if (!startResults) return undefined
  const failingFiles = [...Object.keys(startResults.failed), ...brokenFilesOf(startResults)]
  const runWithoutThem = async ({ asLeft, forSetup }: AlwaysTrees) => {
    const prepared = await prepareForAlways(context, { forSetup, asLeft: takeFrom(asLeft, new Map(), failingFiles) })
    const [result] = await runCommands(context, prepared, [command])
    return result?.cases.find(hasFailed)?.failure
  }
  const failure = await runWithoutThem(trees)
  if (failure === undefined || (await runWithoutThem(await composeTrees(context))) !== undefined) return undefined
  return `Even without the test files that failed at the start, it ${failure}`
}

function runCommands(context: GradingContext, prepared: PreparedTree, commands: string[]) {
  const checks = commands.map((command) => ({ kind: 'command' as const, command, keeps: true }))
  return runChecks(context, prepared, checks, { phase: 'own', owner: suiteOwner, base: context.start.tree })
}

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
      const [problem] = run.kind === 'ran' ? run.report.problems : [{ message: timedOut, details: undefined }]
      if (problem) failures.push(suiteFailure(part.command, problem.details ?? problem.message))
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
