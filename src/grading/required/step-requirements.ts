import { type Step, testChecksOf } from '../../plan/index.js'
import { type PreStepResults, type StartResults, suiteOwner, type Verdict } from '../../store/index.js'
import {
  brokenFilesOf,
  filesOf,
  groupIds,
  hasProblem,
  idSet,
  listIds,
  movedTestMatcher,
  namesTest,
  type ReportedTest,
  type SuiteResults,
  type TestRef,
  testsWith,
} from '../../test-environment/index.js'
import type { Requirements } from './compare-results.js'
import type { RequiredTest, RequiredTests } from './required-tests.js'
import type { StepTestFile } from './step-test-files.js'

/** All that decides which tests a snapshot must pass under the frozen test surface. */
export interface RequirementInputs {
  step: Step
  startResults: StartResults
  earlier: RequiredTests
  ownFiles: StepTestFile[]
  precheck: PreStepResults
  /** Whether a test in one of the step's files belongs to a step that is not in force. */
  isForeign(test: TestRef): boolean
  /** Tests of the step's own version of a file, where a later step's version is the one graded. */
  displaced: TestRef[]
  /** Files of which the step brings another version than the one that was in force. */
  renewed: Set<string>
  /** Files that are graded in the agent's version. */
  adopted: Set<string>
  /** Whether those lack edits of earlier steps, which an added test may need. The delivered suite then answers for it. */
  lacksEarlierEdits?: boolean
  /** Whether a suite test may disappear from this file, because a person or the delivered suite answers for that. */
  mayLoseTests(file: string): boolean
  /** Whether the agent cannot have written a file. */
  isFrozen(file: string): boolean
  isInTree(file: string): boolean
}

export interface StepRequirements extends Requirements {
  /** The step's own tests. */
  own: TestRef[]
  /** Tests that are no longer required from this step on. */
  retired: string[]
}

/**
 * The list that a snapshot is held to. A file names its tests only once it loads, so `results` tell which tests there
 * are. No outcome in them takes a test off the list, apart from a skip that the plan or a person allows.
 */
export function listStepRequirements(inputs: RequirementInputs, results: SuiteResults): StepRequirements {
  const { step, startResults, earlier, precheck, ownFiles, adopted } = inputs
  if (step.ledger) {
    // Where steps list their tests, those alone decide.
    const own = step.ledger.added.filter(({ owner }) => owner === step.id).map(({ id, file }) => ({ id, file }))
    const tests = [...earlier.tests.values()]
    return { tests, oldProblems: 'all', own, retired: step.ledger.retired }
  }
  const reported = [...results.tests.values()]
  const isOwn = ownTestMatcher(results, inputs)
  const byName = (step.required ?? []).map((id) => ({
    id,
    file: ownFiles.find(({ file }) => id.startsWith(file))?.file ?? '',
  }))
  const candidates = [
    ...listIds(precheck.passed),
    ...listIds(precheck.failed),
    ...inputs.displaced,
    ...byName,
    ...reported,
  ]
  const own = new Map(candidates.filter(isOwn).map(({ id, file }) => [id, { id, file }]))

  const isRetired = retiredTestMatcher(results, inputs)
  const retired = [...earlier.tests.values()].filter((test) => !own.has(test.id) && isRetired(test)).map(({ id }) => id)
  const required = new Map(earlier.tests)
  for (const id of retired) required.delete(id)
  const failedBefore = idSet(precheck.failed, precheck.skipped)
  for (const test of own.values()) {
    const isCommitted = required.get(test.id)?.owner === suiteOwner && Object.hasOwn(startResults.held, test.file)
    if (!required.has(test.id) || failedBefore.has(test.id) || isCommitted)
      required.set(test.id, { ...test, owner: step.id })
  }
  const isOldFailureMoved = movedTestMatcher(
    listIds(startResults.failed).filter(({ id }) => !results.tests.has(id) && !earlier.delivered.has(id)),
  )
  for (const test of reported.filter(({ id }) => !required.has(id))) {
    const owner = adopted.has(test.file) && isOldFailureMoved(test) ? undefined : ownerOfNewTest(test, inputs)
    if (owner) required.set(test.id, { id: test.id, file: test.file, owner })
  }

  const silent = ownFiles.filter(
    (file) => file.isNamed && !step.required && !hasNamedTests(file, [...own.values()], reported, inputs),
  )
  const unnamed = earlier.unnamed.map(({ file, step: { id } }) => ({ file, owner: id }))
  const mustLoad = new Map<string, string>()
  for (const file of inputs.lacksEarlierEdits ? [] : adopted)
    if (!brokenFilesOf(startResults).includes(file)) mustLoad.set(file, suiteOwner)
  for (const { file, owner } of unnamed) mustLoad.set(file, owner)
  for (const { file } of ownFiles) mustLoad.set(file, step.id)
  return {
    tests: [...required.values()],
    files: [
      ...silent.map(({ file }) => ({ file, owner: step.id })),
      ...unnamed.filter(({ file }) => !reported.some((test) => test.file === file)),
    ],
    mustLoad,
    oldProblems: startResults.problems,
    own: [...own.values()].filter(({ id }) => required.get(id)?.owner === step.id),
    retired,
  }
}

/** How the step changes what later steps require, once it is kept. */
export function requirementChanges(
  { step, earlier, adopted }: RequirementInputs,
  { own, files = [], retired }: StepRequirements,
  results: SuiteResults,
): Pick<Verdict, 'tests' | 'joined' | 'retired'> {
  const ownIds = new Set(own.map(({ id }) => id))
  const isNew = ({ id, file }: TestRef) => adopted.has(file) && !earlier.tests.has(id) && !ownIds.has(id)
  const joined = step.ledger ? [] : testsWith(results, 'passed').filter(isNew)
  const silent = files.filter(({ owner }) => owner === step.id).map(({ file }) => [file, []])
  return { tests: { ...Object.fromEntries(silent), ...groupIds(own) }, joined: groupIds(joined), retired }
}

/** The step's own tests that failed on the tree it started from, and pass now. A model's draft is never among them. */
export function provingTests(inputs: RequirementInputs, own: TestRef[], results: SuiteResults): string[] {
  const { step, precheck } = inputs
  const [passedBefore, failedBefore] = [idSet(precheck.passed), idSet(precheck.failed, precheck.skipped)]
  const failedToLoad = ({ file }: TestRef) =>
    precheck.broken.includes(file) || (!inputs.isInTree(file) && precheck.broken.length > 0)
  const naming = ({ id, file }: TestRef) =>
    testChecksOf(step).filter(
      ({ files, only }) => (files.includes(file) || !inputs.isInTree(file)) && (!only || namesTest(only, id)),
    )
  const isDraft = (test: TestRef) => naming(test).length > 0 && naming(test).every(({ drafted }) => drafted)
  return own
    .filter(({ id }) => results.tests.get(id)?.outcome === 'passed' && !passedBefore.has(id))
    .filter((test) => (step.ledger || failedBefore.has(test.id) || failedToLoad(test)) && !isDraft(test))
    .map(({ id }) => id)
}

/** Whether a test that was required has gone in a way that is allowed. */
function retiredTestMatcher(results: SuiteResults, inputs: RequirementInputs): (test: RequiredTest) => boolean {
  const { precheck, renewed, adopted } = inputs
  const inStepsVersion = idSet(precheck.passed, precheck.failed, precheck.skipped)
  return ({ id, file, owner }) => {
    const outcome = results.tests.get(id)?.outcome
    const isGone = outcome === undefined && !hasProblem(results, file)
    // The step's newer version of a file speaks for the tests that it no longer has.
    if (isGone && renewed.has(file) && !inStepsVersion.has(id)) return true
    if (owner !== suiteOwner) return false
    return adopted.has(file) ? isGone || outcome === 'skipped' : isGone && inputs.mayLoseTests(file)
  }
}

function ownTestMatcher(results: SuiteResults, inputs: RequirementInputs): (test: TestRef) => boolean {
  const { step, startResults, earlier, precheck, ownFiles } = inputs
  const named = step.required && new Set(step.required)
  const [failedAtStart, skippedAtStart] = [idSet(startResults.failed), idSet(startResults.skipped)]
  const failedBefore = idSet(precheck.failed)
  const withNewTests = filesOf([...results.tests.values()].filter(({ id }) => !earlier.known.has(id)))
  return (test) => {
    if (named) return named.has(test.id)
    const result = results.tests.get(test.id)
    const own = ownFiles.find(({ file }) => file === test.file)
    // A report that names no files leaves only novelty to tell the step's tests by.
    const isNovel =
      !inputs.isInTree(test.file) &&
      !earlier.known.has(test.id) &&
      ownFiles.some(({ file }) => result?.suite.canRun(file) ?? true)
    if (!own) return isNovel
    if (own.only ? !own.only.some((name) => namesTest(name, test.id)) : inputs.isForeign(test)) return false
    if (own.only || result?.outcome === 'passed') return true
    if (result?.outcome === 'skipped') {
      return !(skippedAtStart.has(test.id) && !failedBefore.has(test.id)) && !earlier.isRetiredTest(test.id)
    }
    // A suite test that failed at the start stays excused, unless the file has nothing else to ask for.
    return !(failedAtStart.has(test.id) && !earlier.tests.has(test.id) && withNewTests.has(test.file))
  }
}

function hasNamedTests(
  { file, only }: StepTestFile,
  own: TestRef[],
  tests: ReportedTest[],
  inputs: RequirementInputs,
): boolean {
  const namesFiles = tests.some((test) => test.file === file) || own.every((test) => inputs.isInTree(test.file))
  const ids = own.filter((test) => (namesFiles ? test.file === file : !inputs.isInTree(test.file))).map(({ id }) => id)
  return only ? only.every((name) => ids.some((id) => namesTest(name, id))) : ids.length > 0
}

/** A test that nobody has seen before is still required where the agent cannot have added it, or was asked to. */
function ownerOfNewTest(test: ReportedTest, inputs: RequirementInputs): string | undefined {
  const { earlier, startResults, ownFiles, adopted } = inputs
  const waiting = earlier.unnamed.find(({ file }) => file === test.file)
  if (waiting && !earlier.known.has(test.id) && !inputs.isForeign(test)) return waiting.step.id
  if (test.outcome !== 'failed' || ownFiles.some(({ file }) => file === test.file)) return undefined
  // In a file that never ran at the start, only the delivered suite can tell an old failure from a new one.
  const hadProblem = startResults.problems.some(({ file }) => file === undefined || file === test.file)
  const neverRan = hadProblem && !Object.hasOwn(startResults.passed, test.file) && inputs.mayLoseTests(test.file)
  if (adopted.has(test.file) && (inputs.lacksEarlierEdits || neverRan)) return undefined
  if (adopted.has(test.file)) return startResults.failed[test.file]?.includes(test.id) ? undefined : suiteOwner
  const wasSkipped = startResults.skipped[test.file]?.includes(test.id)
  // A test that a step added, and that has not joined the frozen ones, is judged as it is delivered.
  const isRetired =
    (earlier.known.has(test.id) && !wasSkipped) ||
    earlier.delivered.has(test.id) ||
    earlier.isRetiredFile(test.file) ||
    earlier.isRetiredTest(test.id)
  const isInSuite = (wasSkipped || Object.hasOwn(startResults.passed, test.file)) && inputs.isFrozen(test.file)
  return isInSuite && !isRetired && !inputs.isForeign(test) ? suiteOwner : undefined
}
