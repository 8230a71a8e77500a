import type { Step } from '../chain/chain.js'
import type { Probe, Survey } from '../store/verdict.js'
import type { Assignment, Grader } from './assignment.js'
import { commandsKeyOf, hasFailed, runChecks, type Sitting, sittingOf } from './checks.js'
import { groupIds } from './ids.js'
import { changesLayout, layersBefore, layOut, stepsInForce } from './layout.js'
import { ensureServed } from './outages.js'
import { ownFilesOf } from './own-files.js'
import { runTests } from './run-tests.js'
import type { Stage } from './stage.js'
import { checkStage } from './stages.js'
import { graderAfter } from './succession.js'
import { startsUnrunnable } from './unrunnable.js'

/** Runs one step's own checks. They run even where the build fails, so that one which always passes is seen to. */
export async function tryChecks(
  grader: Grader,
  stage: Stage,
  step: Step,
  survey: Survey,
  sitting: Sitting,
  run = runChecks,
) {
  const files = ownFilesOf(grader, step, survey).map(({ file }) => file)
  const results = await runTests(grader, stage, { whole: [], files })
  return { files, results, judged: await run(grader, stage, step.checks, sitting) }
}

export function emptyProbe(): Probe {
  return { passed: {}, failed: {}, skipped: {}, broken: [], failedChecks: [] }
}

/** The tree that a step starts from, with the step's own sealed files. */
export async function stageBefore(first: Grader, assignment: Assignment): Promise<{ grader: Grader; stage: Stage }> {
  const { step, kept, survey } = assignment
  const grader = await graderAfter(first, kept)
  const layers = { ...(await layersBefore(grader, assignment)), steps: stepsInForce(grader, kept, step) }
  return { grader, stage: await checkStage(grader, await layOut(grader, layers), survey) }
}

/** Learns which of a step's checks fail on the tree that it starts from. Only those can verify it. */
export async function probe(first: Grader, assignment: Assignment): Promise<Probe> {
  const { step, kept, survey } = assignment
  if (hasJustPassed(first, assignment)) return emptyProbe()
  if (startsUnrunnable(assignment)) {
    const broken = ownFilesOf(await graderAfter(first, kept), step, survey).map(({ file }) => file)
    return { ...emptyProbe(), broken, failedChecks: [...step.checks.keys()] }
  }
  const { grader, stage } = await stageBefore(first, assignment)
  const sitting = sittingOf(assignment, 'before', step.id)
  const { files, results, judged } = await tryChecks(grader, stage, step, survey, sitting)
  ensureServed(stage, assignment)
  const failed = judged.filter(({ cases }) => cases.some(hasFailed))
  const tests = [...results.tests.values()]
  const having = (...outcomes: string[]) => groupIds(tests.filter(({ outcome }) => outcomes.includes(outcome)))
  const isBroken = (file: string) =>
    results.problems.some((problem) =>
      problem.file ? problem.file === file : problem.suite.canRun(file) && !tests.some((test) => test.file === file),
    )
  return {
    passed: having('passed', 'flaky'),
    failed: having('failed'),
    skipped: having('skipped'),
    broken: files.filter(isBroken),
    failedChecks: failed.map(({ index }) => index),
    passedCases: failed.flatMap(({ cases }) => cases.flatMap((each) => (hasFailed(each) ? [] : each.name))),
  }
}

/** Whether the step before had the same commands, such as `npm test`, and passed them on this very tree. */
function hasJustPassed({ chain }: Grader, { step, base, kept }: Assignment): boolean {
  const last = kept.at(-1)
  const before = chain.steps.find(({ id }) => id === last?.step)
  if (!before || last?.tree !== base || last.verdict.failures.length > 0 || changesLayout(step)) return false
  const key = commandsKeyOf(step.checks)
  return key !== undefined && key === commandsKeyOf(before.checks)
}
