import { type SuitePart, splitIntoSuites } from '../../runners/index.js'
import { type Files, type StartResults, suiteOwner, takeFrom } from '../../store/index.js'
import { brokenFilesOf, idSet, type PreparedTree, viewTree } from '../../test-environment/index.js'
import { hasFailed, runChecks } from '../checks/run-checks.js'
import type { GradingContext } from '../context.js'
import { buildFailures, suiteFailure } from '../failures/report-failures.js'
import { composeTrees } from '../trees/grading-trees.js'
import { type AlwaysTrees, prepareForAlways } from '../trees/prepare.js'
import { runParts } from './linters.js'

type FailingAtStart = Pick<StartResults, 'failed' | 'problems'>

interface AlwaysOptions {
  /** Parts of the test command to run too. */
  parts: SuitePart[]
  afterBuild?: Files
  /** Given for the run on the start tree, whose results are not complete yet. */
  failingAtStart?: FailingAtStart
}

/** Runs the plan's `always` commands on the tree just as the agent left it. */
export async function runAlways(context: GradingContext, trees: AlwaysTrees, options: AlwaysOptions) {
  const { parts, afterBuild, failingAtStart = context.startResults } = options
  const commands = context.settings.always
  if (commands.length + parts.length === 0) return { failures: [], slowestMs: 0 }
  const prepared = await prepareForAlways(context, trees, afterBuild)
  const checkResults = await runCommands(context, prepared, commands)
  const failures = buildFailures(prepared)
  for (const { index, cases } of checkResults) {
    const failed = cases.find(hasFailed)
    if (!failed) continue
    const command = commands[index] ?? ''
    const isOld = failingAtStart && (await failsOnlyOldTests(prepared, command, failingAtStart))
    const message = isOld
      ? await findHiddenFailure(context, { ...trees, asLeft: afterBuild ?? trees.asLeft }, command)
      : (failed.failure ?? '')
    if (message !== undefined) failures.push(suiteFailure(failed.name, message))
  }
  failures.push(...(await runParts(prepared, parts)))
  return { failures, slowestMs: prepared.slowestMs }
}

/** What failed at the start is not required, so a command that runs it is judged by its report, not its exit code. */
async function failsOnlyOldTests(prepared: PreparedTree, command: string, start: FailingAtStart): Promise<boolean> {
  const old = new Set([...idSet(start.failed), ...brokenFilesOf(start)])
  if (old.size === 0) return false
  const failed: string[] = []
  for (const suite of await splitIntoSuites(command, viewTree(prepared.environment.runtime.store, prepared.files))) {
    const run = await prepared.use((execContext) => suite.run(execContext, { all: true, files: [] }))
    if (run.kind !== 'ran') return false
    const { tests, problems } = run.report
    failed.push(...tests.flatMap(({ id, outcome }) => (outcome === 'failed' ? id : [])))
    failed.push(...problems.map(({ file = '' }) => file))
  }
  return failed.length > 0 && failed.every((name) => old.has(name))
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
