import { checkKindOf, type Step, withoutRetiredExamples } from '../plan/index.js'
import { blobOf, type StaleChecks } from '../store/index.js'
import { hashOf, someOf } from '../support/index.js'
import {
  groupIds,
  hasProblem,
  listIds,
  namesTest,
  pathMatcher,
  type SuiteResults,
  type TestRef,
  testIdMatcher,
  testsWith,
} from '../test-environment/index.js'
import { type CheckResult, createCheckContext, hasFailed } from './checks/run-checks.js'
import {
  emptyVerdict,
  type GradeRequest,
  type Grading,
  type GradingContext,
  type KeptStep,
  startGrading,
  stepsInForce,
} from './context.js'
import { runOwnChecks } from './preflight/precheck.js'
import { collectRequiredTests } from './required/required-tests.js'
import { stepTestFiles, stepTestPaths } from './required/step-test-files.js'
import { withoutStaleChecks } from './stale-checks.js'
import { prepareLayers, sealedFilesInForce } from './trees/grading-trees.js'

/**
 * What a step that was merged before the run requires of new work: those of its checks that pass on the start tree. The
 * others are stale. A later step or a person has changed that behaviour since, and no new step is to blame for it.
 */
export async function judgeMergedStep(context: GradingContext, request: GradeRequest) {
  const grading = startGrading(context, request)
  const superseded = findSupersededFiles(grading)
  const step = withoutStaleChecks(request.step, { checks: [], files: superseded, cases: [] })
  const { results, checkResults, hasBuilt } = await runOnStartTree(grading, step)

  const passed = findPassingTests(grading, step, results)
  const isDead = (file: string) =>
    hasProblem(results, file) || !passed.some((test) => test.file === file || test.file === '')
  // A file that no longer compiles would take its package or the build down with it.
  const dead = hasBuilt ? stepTestPaths(grading, step).filter(isDead) : step.files.map(({ to }) => to)
  const stale = { ...findStaleChecks(checkResults), files: [...superseded, ...dead] }
  const current = withoutStaleChecks(step, stale)

  const isOwn = ({ id, file }: TestRef) =>
    stepTestFiles(grading, current).some(
      (own) => own.file === file && (own.only?.some((name) => namesTest(name, id)) ?? true),
    )
  const failingTests = testsWith(results, 'failed').filter(isOwn)
  // An example that a later step retires may fail just because that step is merged too.
  const { steps } = grading.chain
  const lasting = withoutRetiredExamples(step, steps.slice(steps.findIndex(({ id }) => id === step.id) + 1)).checks
  const failingCases = checkResults
    .filter(({ check }) => lasting.includes(check))
    .flatMap(({ cases }) => cases.filter(hasFailed))
  const failing = [...dead, ...failingTests.map(({ id }) => id), ...failingCases.map(({ name }) => name)]
  const note = `These checks of it fail on the start tree, so they guard nothing: ${someOf(failing, 5)}`
  const verdict: KeptStep['verdict'] = {
    ...emptyVerdict(),
    tests: groupIds(passed.filter(({ file }) => !dead.includes(file))),
    joined: groupIds(findReplacementTests(grading, current)),
    retired: findDisplacedTests(grading, current, results),
    notes: failing.length > 0 ? [note] : [],
    stale,
  }
  return { verdict, hasFailingChecks: failing.length > 0 }
}

/** A sealed version of a tracked file went onto the branch with its step. If that has changed since, it is the newer one. */
function findSupersededFiles({ step, sealed, startFiles }: Grading): string[] {
  return step.files.flatMap(({ from, to }) => {
    const tracked = startFiles.get(to)
    return tracked && blobOf(tracked) !== blobOf(sealed.get(from) ?? '') ? to : []
  })
}

async function runOnStartTree(grading: Grading, step: Step) {
  if (step.checks.every((check) => checkKindOf(check).judgedBy === 'person')) {
    const results: SuiteResults = { tests: new Map(), problems: [], timedOut: false }
    return { results, checkResults: [], hasBuilt: true }
  }
  const steps = [...stepsInForce(grading), step]
  const prepared = await prepareLayers(grading, { steps, extraSealed: grading.startResults.held })
  const run = await runOwnChecks(grading, prepared, step, createCheckContext(grading, 'later', step.id))
  return { ...run, hasBuilt: !prepared.buildFailure }
}

function findPassingTests(grading: Grading, step: Step, results: SuiteResults): TestRef[] {
  const files = stepTestFiles(grading, step)
  const { known } = collectRequiredTests(grading.startResults, grading.kept, stepsInForce(grading))
  return testsWith(results, 'passed').filter((test) => {
    const own = files.find(({ file }) => file === test.file)
    // A report that names no files leaves only novelty to tell the step's tests by.
    if (!own) return test.file === '' && !known.has(test.id)
    return own.only?.some((name) => namesTest(name, test.id)) ?? true
  })
}

function findStaleChecks(checkResults: CheckResult[]): Pick<StaleChecks, 'checks' | 'cases'> {
  const failed = checkResults.filter(({ cases }) => cases.some(hasFailed))
  const holdsInPart = ({ check, cases }: CheckResult) => checkKindOf(check).hasNamedCases && !cases.every(hasFailed)
  return {
    checks: failed.filter((result) => !holdsInPart(result)).map(({ check }) => hashOf(check)),
    cases: failed.filter(holdsInPart).flatMap(({ cases }) => cases.filter(hasFailed).map(({ name }) => name)),
  }
}

/** The project's tests that the step's `Replaces` names are by now their replacements, so they stay in the suite. */
function findReplacementTests(grading: Grading, step: Step): TestRef[] {
  const { passed, held } = grading.startResults
  const [namesFile, namesId] = [pathMatcher(step.replaces.patterns), testIdMatcher(step.replaces.patterns)]
  const inForce = sealedFilesInForce(grading, [...stepsInForce(grading), step], held)
  const isInSuite = (file: string) => !Object.hasOwn(held, file) && !inForce.has(file)
  return listIds(passed).filter(({ id, file }) => isInSuite(file) && (namesFile(file) || namesId(id)))
}

/** The tests of an earlier version of a file that the step's own version no longer passes. */
function findDisplacedTests(grading: Grading, step: Step, results: SuiteResults): string[] {
  const { tests } = collectRequiredTests(grading.startResults, grading.kept, stepsInForce(grading))
  const files = stepTestPaths(grading, step)
  const isDisplaced = ({ id, file }: TestRef) => files.includes(file) && results.tests.get(id)?.outcome !== 'passed'
  return [...tests.values()].filter(isDisplaced).map(({ id }) => id)
}
