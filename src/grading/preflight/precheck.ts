import { checkKindOf, hasCheckRunner, type Step } from '../../plan/index.js'
import type { PreStepResults } from '../../store/index.js'
import {
  groupByOutcome,
  groupIds,
  idSet,
  listIds,
  type PreparedTree,
  runTestsOn,
  type SuiteResults,
  testsWith,
} from '../../test-environment/index.js'
import {
  type CheckResult,
  commandsKeyOf,
  createCheckContext,
  hasFailed,
  runChecks,
  type StepCheckContext,
} from '../checks/run-checks.js'
import {
  type GradeRequest,
  type Grading,
  type GradingContext,
  startGrading,
  stepsInForce,
  type TestedContext,
} from '../context.js'
import { ensureServed, startsUnrunnable } from '../failures/unrunnable.js'
import { stepTestPaths } from '../required/step-test-files.js'
import { changesTrees, prepareLayers, readBaseLayers } from '../trees/grading-trees.js'
import { redetectSuites } from '../trees/redetect-suites.js'

/** What came of running a step's test files, and its other checks. */
export interface OwnChecksRun {
  results: SuiteResults
  checkResults: CheckResult[]
}

const mostRunsBefore = 5

/** Learns which of a step's checks fail on the tree that it starts from. Only those can verify it. */
export async function precheck(context: GradingContext, request: GradeRequest): Promise<PreStepResults> {
  const asOpened = startGrading(context, request)
  const { step } = asOpened
  if (hasJustPassed(asOpened)) return emptyPrecheck()
  if (startsUnrunnable(asOpened)) {
    const broken = stepTestPaths(await redetectSuites(asOpened), step)
    return { ...emptyPrecheck(), broken, failedChecks: [...step.checks.keys()] }
  }
  const { grading, prepared } = await prepareBaseTree(asOpened)
  const checkContext = createCheckContext(grading, 'before', step.id)
  const { results, checkResults } = await runOwnChecks(grading, prepared, step, checkContext)
  ensureServed(prepared, grading)
  const failed = checkResults.filter(({ cases }) => cases.some(hasFailed))
  const hasRun = (file: string) => [...results.tests.values()].some((test) => test.file === file)
  const isBroken = (file: string) =>
    results.problems.some((problem) =>
      problem.file ? problem.file === file : problem.suite.canRun(file) && !hasRun(file),
    )
  return {
    ...groupByOutcome(results),
    broken: stepTestPaths(grading, step).filter(isBroken),
    failedChecks: failed.map(({ index }) => index),
    passedCases: failed.flatMap(({ cases }) => cases.flatMap((each) => (hasFailed(each) ? [] : each.name))),
  }
}

/**
 * Runs a step's failing checks again on the tree that it starts from, until `stop`. One that passes even once can no
 * longer verify the step. It gives `prechecked` itself if none did.
 */
export async function repeatPrecheck(
  context: GradingContext,
  request: GradeRequest,
  prechecked: PreStepResults,
  stop: AbortSignal,
) {
  const failedChecks = request.step.checks.filter((_, index) => prechecked.failedChecks.includes(index))
  const hasFailedCommand = failedChecks.some((check) => hasCheckRunner(check) && checkKindOf(check).isRerunToVerify)
  if (!hasFailedCommand && listIds(prechecked.failed).length + prechecked.broken.length === 0) return prechecked
  const runtime = { ...context.runtime, signal: AbortSignal.any([context.runtime.signal, stop]) }
  const step = withRepeatableChecks(request.step)
  const checkContext = createCheckContext(request, 'before', step.id)
  let known = prechecked
  try {
    const { grading, prepared } = await prepareBaseTree(startGrading({ ...context, runtime }, request))
    for (let run = 1; run < mostRunsBefore && !stop.aborted; run++)
      known = withPasses(known, request.step, await runOwnChecks(grading, prepared, step, checkContext))
  } catch (error) {
    if (!stop.aborted || context.runtime.signal.aborted) throw error
  }
  return known
}

/** How long to repeat a precheck for, where there is no agent's round to do it in. */
export const briefDeadline = (): AbortSignal => AbortSignal.timeout(20_000)

export function emptyPrecheck(): PreStepResults {
  return { passed: {}, failed: {}, skipped: {}, broken: [], failedChecks: [] }
}

/** Runs one step's own checks. They run even where the build fails, so that one which always passes is seen to. */
export async function runOwnChecks(
  context: TestedContext,
  prepared: PreparedTree,
  step: Step,
  checkContext: StepCheckContext,
  run = runChecks,
): Promise<OwnChecksRun> {
  const results = await runTestsOn(prepared, { files: stepTestPaths(context, step) })
  return { results, checkResults: await run(context, prepared, step.checks, checkContext) }
}

/** The tree that a step starts from, with the step's own sealed files. */
export async function prepareBaseTree(given: Grading) {
  const grading = await redetectSuites(given)
  const layers = { ...(await readBaseLayers(grading)), steps: stepsInForce(grading, grading.step) }
  return { grading, prepared: await prepareLayers(grading, layers) }
}

/** Baselines and browser QA have their own ways of telling chance from proof. */
export function withRepeatableChecks(step: Step): Step {
  return { ...step, checks: step.checks.filter((check) => checkKindOf(check).isRerunToVerify) }
}

/** Whether the step before had the same commands, such as `npm test`, and passed them on this very tree. */
export function hasJustPassed({ chain, step, base, kept }: Grading): boolean {
  const last = kept.at(-1)
  const before = chain.steps.find(({ id }) => id === last?.step)
  if (!before || last?.tree !== base || last.verdict.failures.length > 0 || changesTrees(step)) return false
  const key = commandsKeyOf(step.checks)
  return key !== undefined && key === commandsKeyOf(before.checks)
}

function withPasses(prechecked: PreStepResults, step: Step, { results, checkResults }: OwnChecksRun): PreStepResults {
  const known = new Set([...idSet(prechecked.passed), ...(prechecked.passedCases ?? [])])
  const tests = testsWith(results, 'passed', 'flaky').filter(({ id }) => !known.has(id))
  const commands = checkResults
    .filter(({ check }) => prechecked.failedChecks.includes(step.checks.indexOf(check)))
    .flatMap(({ cases }) => cases.filter((each) => !hasFailed(each) && !known.has(each.name)))
  if (tests.length + commands.length === 0) return prechecked
  return {
    ...prechecked,
    passed: groupIds([...listIds(prechecked.passed), ...tests]),
    passedCases: [...(prechecked.passedCases ?? []), ...commands.map(({ name }) => name)],
  }
}
