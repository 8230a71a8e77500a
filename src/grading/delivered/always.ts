import { type SuitePart, splitIntoSuites } from '../../runners/index.js'
import { type Failure, type Files, filterFiles, type StartResults, suiteOwner } from '../../store/index.js'
import { idSet, type PreparedTree, viewTree } from '../../test-environment/index.js'
import { hasFailed, runChecks } from '../checks/run-checks.js'
import type { GradingContext } from '../context.js'
import { composeTrees, type GradingTrees } from '../trees/grading-trees.js'
import { prepareForAlways } from '../trees/prepare.js'
import { runParts } from './test-command-parts.js'

/** As much of the survey as is known before `always` has had its first run. */
type Red = Pick<StartResults, 'failed' | 'problems'>

/** Runs the plan's `always` commands, and `parts` of the test command, on the tree just as the agent left it. */
export async function runAlways(
  grader: GradingContext,
  layout: GradingTrees,
  start: StartResults | Red,
  { parts, afterBuild }: { parts: SuitePart[]; afterBuild?: Files },
): Promise<{ failures: Failure[]; slowestMs: number }> {
  const commands = grader.chain.settings.always
  if (commands.length + parts.length === 0) return { failures: [], slowestMs: 0 }
  const stage = await prepareForAlways(grader, layout, 'slowestMs' in start ? start : undefined, afterBuild)
  const judged = await runCommands(grader, stage, commands)
  const failures: Failure[] = []
  if (stage.buildFailure)
    failures.push({ test: `build: ${grader.chain.settings.build}`, step: suiteOwner, message: stage.buildFailure })
  for (const { index, cases } of judged) {
    const failed = cases.find(hasFailed)
    if (!failed) continue
    const command = commands[index] ?? ''
    const isOld = await failsOnlyOldTests(grader, stage, command, start)
    const message = isOld
      ? await hiddenFailure(grader, { ...layout, asLeft: afterBuild ?? layout.asLeft }, command, start)
      : (failed.failure ?? '')
    if (message !== undefined) failures.push({ test: failed.name, step: suiteOwner, message })
  }
  failures.push(...(await runParts(stage, parts)))
  return { failures, slowestMs: stage.slowestMs }
}

/** What was red at the start is not required, so a command that runs it is judged by its report, not its exit code. */
async function failsOnlyOldTests(
  grader: GradingContext,
  stage: PreparedTree,
  command: string,
  start: Red,
): Promise<boolean> {
  const red = new Set([...idSet(start.failed), ...start.problems.flatMap(({ file }) => file ?? [])])
  if (red.size === 0) return false
  const failed: string[] = []
  for (const suite of await splitIntoSuites(command, viewTree(grader.runtime.store, stage.files))) {
    const run = await stage.use((site) => suite.run(site, { all: true, files: [] }))
    if (run.kind !== 'ran') return false
    const { tests, problems } = run.report
    failed.push(...tests.flatMap(({ id, outcome }) => (outcome === 'failed' ? id : [])))
    failed.push(...problems.map(({ file = '' }) => file))
  }
  return failed.length > 0 && failed.every((name) => red.has(name))
}

/**
 * The old failures mask any new one that shows only in the exit code, such as a coverage threshold. So the command runs
 * once more without the files that hold them, and must then pass if it does on the start tree.
 */
async function hiddenFailure(
  grader: GradingContext,
  layout: GradingTrees,
  command: string,
  start: StartResults | Red,
): Promise<string | undefined> {
  if (!('slowestMs' in start)) return undefined
  const red = new Set([...Object.keys(start.failed), ...start.problems.flatMap(({ file }) => file ?? [])])
  const failureOn = async ({ asLeft: left, ...rest }: GradingTrees) => {
    const stage = await prepareForAlways(
      grader,
      { ...rest, asLeft: filterFiles(left, (path) => !red.has(path)) },
      start,
    )
    const [judged] = await runCommands(grader, stage, [command])
    return judged?.cases.find(hasFailed)?.failure
  }
  const failure = await failureOn(layout)
  if (failure === undefined) return undefined
  const files = await grader.runtime.store.files(grader.start.tree)
  const before = await failureOn(
    await composeTrees(grader, { snapshot: files, frozen: files, steps: [], extraSealed: {} }),
  )
  return before === undefined ? `Even without the test files that failed at the start, it ${failure}` : undefined
}

function runCommands(grader: GradingContext, stage: PreparedTree, commands: string[]) {
  const checks = commands.map((command) => ({ kind: 'command' as const, command, keeps: true }))
  return runChecks(grader, stage, checks, { phase: 'own', owner: suiteOwner, base: grader.start.tree })
}
