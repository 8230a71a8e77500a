import type { Step } from '../../plan/index.js'
import { type PreStepResults, type StartResults, suiteOwner } from '../../store/index.js'
import {
  idSet,
  listIds,
  movedTestMatcher,
  namesTest,
  type ReportedTest,
  type SuiteResults,
  type TestRef,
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
  probe: PreStepResults
  /** Whether a test in one of the step's files belongs to a step that is not in force. */
  isForeign(test: TestRef): boolean
  /** Tests of the step's own version of a file, where a later step's version is the one laid. */
  displaced: TestRef[]
  /** Files of which the step brings another version than the one that was in force. */
  renewed: Set<string>
  /** Files that are graded in the agent's version. */
  adopted: Set<string>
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
export function listStepRequirements(demands: RequirementInputs, results: SuiteResults): StepRequirements {
  const { step, startResults: survey, earlier: ledger, probe, ownFiles, adopted } = demands
  if (step.ledger) {
    // Where steps list their tests, those alone decide.
    const own = step.ledger.added.filter(({ owner }) => owner === step.id).map(({ id, file }) => ({ id, file }))
    const tests = [...ledger.tests.values()]
    return { tests, files: [], mustLoad: new Map(), oldProblems: 'all', own, retired: step.ledger.retired }
  }
  const reported = [...results.tests.values()]
  const isOwn = ownTest(results, demands)
  const byName = (step.required ?? []).map((id) => ({
    id,
    file: ownFiles.find(({ file }) => id.startsWith(file))?.file ?? '',
  }))
  const candidates = [...listIds(probe.passed), ...listIds(probe.failed), ...demands.displaced, ...byName, ...reported]
  const own = new Map(candidates.filter(isOwn).map(({ id, file }) => [id, { id, file }]))

  const hasLeft = leftTest(results, demands)
  const retired = [...ledger.tests.values()].filter((test) => !own.has(test.id) && hasLeft(test)).map(({ id }) => id)
  const required = new Map(ledger.tests)
  for (const id of retired) required.delete(id)
  const failedBefore = idSet(probe.failed, probe.skipped)
  for (const test of own.values()) {
    const isHeld = required.get(test.id)?.owner === suiteOwner && Object.hasOwn(survey.held, test.file)
    if (!required.has(test.id) || failedBefore.has(test.id) || isHeld)
      required.set(test.id, { ...test, owner: step.id })
  }
  const isRedAndMoved = movedTestMatcher(
    listIds(survey.failed).filter(({ id }) => !results.tests.has(id) && !ledger.delivered.has(id)),
  )
  for (const test of reported.filter(({ id }) => !required.has(id))) {
    const owner = adopted.has(test.file) && isRedAndMoved(test) ? undefined : ownerOfNewcomer(test, demands)
    if (owner) required.set(test.id, { id: test.id, file: test.file, owner })
  }

  const silent = ownFiles.filter(
    (file) => file.isNamed && !step.required && !namesAny(file, [...own.values()], reported, demands),
  )
  const earlier = ledger.unnamed.map(({ file, step: { id } }) => ({ file, owner: id }))
  return {
    tests: [...required.values()],
    files: [
      ...silent.map(({ file }) => ({ file, owner: step.id })),
      ...earlier.filter(({ file }) => !reported.some((test) => test.file === file)),
    ],
    mustLoad: new Map([
      ...[...adopted]
        .filter((file) => !survey.problems.some((old) => old.file === file))
        .map((file): [string, string] => [file, suiteOwner]),
      ...earlier.map(({ file, owner }): [string, string] => [file, owner]),
      ...ownFiles.map(({ file }): [string, string] => [file, step.id]),
    ]),
    oldProblems: survey.problems,
    own: [...own.values()].filter(({ id }) => required.get(id)?.owner === step.id),
    retired,
  }
}

/** The step's own tests that failed on the tree it started from, and pass now. A model's draft is never among them. */
export function provingTests(demands: RequirementInputs, own: TestRef[], results: SuiteResults): string[] {
  const { step, probe } = demands
  const [passedBefore, failedBefore] = [idSet(probe.passed), idSet(probe.failed, probe.skipped)]
  const failedToLoad = ({ file }: TestRef) =>
    probe.broken.includes(file) || (!demands.isInTree(file) && probe.broken.length > 0)
  const naming = ({ id, file }: TestRef) =>
    step.checks.flatMap((check) => {
      const isNamed = check.kind === 'tests' && (check.files.includes(file) || !demands.isInTree(file))
      return isNamed && (!check.only || namesTest(check.only, id)) ? check : []
    })
  const isDraft = (test: TestRef) => naming(test).length > 0 && naming(test).every(({ drafted }) => drafted)
  return own
    .filter(({ id }) => results.tests.get(id)?.outcome === 'passed' && !passedBefore.has(id))
    .filter((test) => (step.ledger || failedBefore.has(test.id) || failedToLoad(test)) && !isDraft(test))
    .map(({ id }) => id)
}

/** Whether a test that was required has gone in a way that is allowed. */
function leftTest(results: SuiteResults, demands: RequirementInputs): (test: RequiredTest) => boolean {
  const { probe, renewed, adopted } = demands
  const inStepsVersion = idSet(probe.passed, probe.failed, probe.skipped)
  return ({ id, file, owner }) => {
    const outcome = results.tests.get(id)?.outcome
    const isGone = outcome === undefined && !results.problems.some((problem) => (problem.file ?? file) === file)
    // The step's newer version of a file speaks for the tests that it no longer has.
    if (isGone && renewed.has(file) && !inStepsVersion.has(id)) return true
    if (owner !== suiteOwner) return false
    return adopted.has(file) ? isGone || outcome === 'skipped' : isGone && demands.mayLoseTests(file)
  }
}

function ownTest(results: SuiteResults, demands: RequirementInputs): (test: TestRef) => boolean {
  const { step, startResults: survey, earlier: ledger, probe, ownFiles } = demands
  const named = step.required && new Set(step.required)
  const [redAtStart, skippedAtStart, failedBefore] = [idSet(survey.failed), idSet(survey.skipped), idSet(probe.failed)]
  const withNewTests = new Set(
    [...results.tests.values()].filter(({ id }) => !ledger.known.has(id)).map(({ file }) => file),
  )
  return (test) => {
    if (named) return named.has(test.id)
    const result = results.tests.get(test.id)
    const own = ownFiles.find(({ file }) => file === test.file)
    // A report that names no files leaves only novelty to tell the step's tests by.
    const isNovel =
      !demands.isInTree(test.file) &&
      !ledger.known.has(test.id) &&
      ownFiles.some(({ file }) => result?.suite.canRun(file) ?? true)
    if (!own) return isNovel
    if (own.only ? !own.only.some((name) => namesTest(name, test.id)) : demands.isForeign(test)) return false
    if (own.only || result?.outcome === 'passed') return true
    if (result?.outcome === 'skipped') {
      return !(skippedAtStart.has(test.id) && !failedBefore.has(test.id)) && !ledger.isRetiredTest(test.id)
    }
    // A suite test that was red at the start stays excused, unless the file has nothing else to ask for.
    return !(redAtStart.has(test.id) && !ledger.tests.has(test.id) && withNewTests.has(test.file))
  }
}

function namesAny(
  { file, only }: StepTestFile,
  own: TestRef[],
  tests: ReportedTest[],
  demands: RequirementInputs,
): boolean {
  const namesFiles = tests.some((test) => test.file === file) || own.every((test) => demands.isInTree(test.file))
  const ids = own.filter((test) => (namesFiles ? test.file === file : !demands.isInTree(test.file))).map(({ id }) => id)
  return only ? only.every((name) => ids.some((id) => namesTest(name, id))) : ids.length > 0
}

/** A test that nobody has seen before is still required where the agent cannot have added it, or was asked to. */
function ownerOfNewcomer(test: ReportedTest, demands: RequirementInputs): string | undefined {
  const { earlier: ledger, startResults: survey, ownFiles, adopted } = demands
  const waiting = ledger.unnamed.find(({ file }) => file === test.file)
  if (waiting && !ledger.known.has(test.id) && !demands.isForeign(test)) return waiting.step.id
  if (test.outcome !== 'failed' || ownFiles.some(({ file }) => file === test.file)) return undefined
  if (adopted.has(test.file)) return survey.failed[test.file]?.includes(test.id) ? undefined : suiteOwner
  const wasSkipped = survey.skipped[test.file]?.includes(test.id)
  const isRetired =
    (ledger.known.has(test.id) && !wasSkipped) || ledger.isRetiredFile(test.file) || ledger.isRetiredTest(test.id)
  const isInSuite = (wasSkipped || Object.hasOwn(survey.passed, test.file)) && demands.isFrozen(test.file)
  return isInSuite && !isRetired && !demands.isForeign(test) ? suiteOwner : undefined
}
