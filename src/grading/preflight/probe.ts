import type { Step } from '../../plan/index.js'
import type { PreStepResults, StartResults } from '../../store/index.js'
import { groupIds, type PreparedTree, runTests } from '../../test-environment/index.js'
import { commandsKeyOf, createCheckContext, hasFailed, runChecks, type StepCheckContext } from '../checks/run-checks.js'
import type { GradeRequest, GradingContext } from '../context.js'
import { ensureServed } from '../failures/outages.js'
import { startsUnrunnable } from '../failures/unrunnable.js'
import { stepTestFiles } from '../required/step-test-files.js'
import { changesTrees, composeTrees, readBaseLayers, stepsInForce } from '../trees/grading-trees.js'
import { prepareForChecks } from '../trees/prepare.js'
import { redetectSuites } from '../trees/redetect-suites.js'

/** Runs one step's own checks. They run even where the build fails, so that one which always passes is seen to. */
export async function tryChecks(
  grader: GradingContext,
  stage: PreparedTree,
  step: Step,
  survey: StartResults,
  sitting: StepCheckContext,
  run = runChecks,
) {
  const files = stepTestFiles(grader, step, survey).map(({ file }) => file)
  const results = await runTests(grader, stage, { whole: [], files })
  return { files, results, judged: await run(grader, stage, step.checks, sitting) }
}

export function emptyProbe(): PreStepResults {
  return { passed: {}, failed: {}, skipped: {}, broken: [], failedChecks: [] }
}

/** The tree that a step starts from, with the step's own sealed files. */
export async function prepareBaseTree(
  first: GradingContext,
  assignment: GradeRequest,
): Promise<{ grader: GradingContext; stage: PreparedTree }> {
  const { step, kept, startResults: survey } = assignment
  const grader = await redetectSuites(first, kept)
  const layers = { ...(await readBaseLayers(grader, assignment)), steps: stepsInForce(grader, kept, step) }
  return { grader, stage: await prepareForChecks(grader, await composeTrees(grader, layers), survey) }
}

/** Learns which of a step's checks fail on the tree that it starts from. Only those can verify it. */
export async function probe(first: GradingContext, assignment: GradeRequest): Promise<PreStepResults> {
  const { step, kept, startResults: survey } = assignment
  if (hasJustPassed(first, assignment)) return emptyProbe()
  if (startsUnrunnable(assignment)) {
    const broken = stepTestFiles(await redetectSuites(first, kept), step, survey).map(({ file }) => file)
    return { ...emptyProbe(), broken, failedChecks: [...step.checks.keys()] }
  }
  const { grader, stage } = await prepareBaseTree(first, assignment)
  const sitting = createCheckContext(assignment, 'before', step.id)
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
function hasJustPassed({ chain }: GradingContext, { step, base, kept }: GradeRequest): boolean {
  const last = kept.at(-1)
  const before = chain.steps.find(({ id }) => id === last?.step)
  if (!before || last?.tree !== base || last.verdict.failures.length > 0 || changesTrees(step)) return false
  const key = commandsKeyOf(step.checks)
  return key !== undefined && key === commandsKeyOf(before.checks)
}
