import { type Failure, type TreeId, takeFrom, type Verdict } from '../../store/index.js'
import { requiredSuites, runTestsOn, type SuiteResults, type TestsToRun } from '../../test-environment/index.js'
import { createCheckContext } from '../checks/run-checks.js'
import { emptyVerdict, type Grading, stepsInForce, withExamplesInForce } from '../context.js'
import { blameDownServices, runOrBlame } from '../failures/blame.js'
import { findFlaky } from '../failures/flaky.js'
import {
  buildFailures,
  checkFailures,
  inheritedMatcher,
  reportFailures,
  serviceFailure,
  tamperingFailures,
} from '../failures/report-failures.js'
import { prepareBaseTree, runOwnChecks, withRepeatableChecks } from '../preflight/precheck.js'
import { findStepEdits, type StepEdits } from '../protection/step-edits.js'
import { composeTrees, type GradingTrees, prepareForChecks, readBaseLayers } from '../trees/grading-trees.js'
import { redetectSuites } from '../trees/redetect-suites.js'
import { compareResults } from './compare-results.js'
import type { RequiredTests } from './required-tests.js'
import { gatherRequirementInputs, type SubmittedTrees } from './requirement-inputs.js'
import { type GradedWork, runStepChecks } from './run-step-checks.js'
import { listStepRequirements, provingTests, type RequirementInputs, requirementChanges } from './step-requirements.js'
import { verdictWithoutResults } from './step-test-files.js'

/** What the checks and the frozen suite found on a tree that could be installed, built and served. */
export interface RequiredRun extends SubmittedTrees {
  ran: true
  verdict: Verdict
  /** What the suite and the earlier steps require. */
  earlier: RequiredTests
  results: SuiteResults
  /** Set when a person is to approve the agent's tests, though the sealed checks go on running with the frozen ones. */
  keepsFrozenTests?: boolean
}

export type RequiredOutcome = RequiredRun | { ran: false; verdict: Verdict }

/** Runs the step's checks, those of earlier steps and the suite, under one version of the test surface. */
export async function runRequired(
  asOpened: Grading,
  work: GradedWork,
  found: StepEdits,
  { isReviewed, adoptedFrom = work.tree }: { isReviewed: boolean; adoptedFrom?: TreeId },
): Promise<RequiredOutcome> {
  const { step, kept, startResults } = asOpened
  const { tree, precheck } = work
  const adoptedOf = ({ unfrozen, allowed }: StepEdits) => (isReviewed ? unfrozen : allowed)
  const redetect = (adopted: string[]) =>
    redetectSuites(asOpened, [...kept, { step: step.id, tree, verdict: { adopted, adoptedFrom, unpins: isReviewed } }])
  let [grading, edits] = [await redetect(adoptedOf(found)), found]
  // A new runner has settings of its own, which are a part of what a person approves.
  if (isReviewed && (await grading.surface.edits(found.snapshot, found.frozen)).length > found.unfrozen.length) {
    edits = await findStepEdits(grading, tree)
    grading = await redetect(adoptedOf(edits))
  }
  const adopted = adoptedOf(edits)
  const layers = {
    snapshot: edits.snapshot,
    frozen: takeFrom(edits.frozen, await grading.runtime.store.files(adoptedFrom), adopted),
    steps: stepsInForce(grading, step),
    extraSealed: startResults.held,
  }
  const trees = await composeTrees(grading, layers)
  const submitted = {
    grading,
    edits,
    precheck,
    isReviewed,
    lacksEarlierEdits: adoptedFrom !== tree,
    adopted,
    layers,
    trees,
  }
  const run = await runOrBlame(grading, () => runOnTrees(submitted, work))
  if ('ran' in run) return run
  const failures = await reportFailures(grading, 'blamed' in run ? [run.blamed] : run.failures)
  const retired = step.ledger?.retired ?? []
  return { ran: false, verdict: { ...verdictWithoutResults(grading, step), adopted, retired, failures } }
}

async function runOnTrees(submitted: SubmittedTrees, work: GradedWork): Promise<RequiredRun | { failures: Failure[] }> {
  const { grading, trees, adopted } = submitted
  const { step } = grading
  const inputs = await gatherRequirementInputs(submitted)
  const prepared = await prepareForChecks(grading, trees)
  await prepared.start()
  if (prepared.buildFailure) return { failures: buildFailures(prepared) }
  const { broken, unwritten } = await blameDownServices(grading, prepared)
  if (broken.length > 0) return { failures: broken.map(serviceFailure) }

  const wanted = selectRequiredTests(submitted, inputs)
  const results = await runTestsOn(prepared, wanted)
  const required = listStepRequirements(inputs, results)
  const checks = await runStepChecks(grading, prepared, work, inputs.earlier.steps)
  const found = [...compareResults(required, results, step.id), ...checks.failures]

  // The step's own checks get no second try.
  const isInherited = inheritedMatcher(grading)
  const mayBeFlaky = found.filter((failure) => failure.step !== step.id && !isInherited(failure))
  const flaky = new Set(await findFlaky(grading, prepared, mayBeFlaky, await readBaseLayers(grading)))
  const failures: Failure[] = found.filter((failure) => !flaky.has(failure))

  const provingIds = provingTests(inputs, required.own, results)
  const proof = [...provingIds, ...checks.proof]
  // A mined step's tests were shown to be steady when it was mined.
  if (failures.length === 0 && proof.length > 0 && !step.ledger)
    failures.push(...(await confirmProof(grading, trees, wanted, provingIds)))
  failures.unshift(...tamperingFailures(prepared, step))
  // Where checks fail, the log of a service that was not there for them is likely to say why.
  const outages = failures.length > 0 ? [...prepared.downServices.values(), ...prepared.crashedServices.values()] : []

  const verdict: Verdict = {
    ...emptyVerdict(),
    ...checks,
    ...requirementChanges(inputs, required, results),
    adopted,
    proof: proof.filter((name) => !failures.some(({ test }) => test === name)),
    notes: [...checks.notes, ...unwritten.map(({ name }) => `The service ${name} does not start yet.`)],
    failures: await reportFailures(grading, [...failures, ...outages.map(serviceFailure)]),
    flaky: found.filter((failure) => flaky.has(failure)).map(({ test }) => test),
  }
  return { ...submitted, ran: true, verdict, earlier: inputs.earlier, results }
}

/** The whole suite, and every file with a required test that the suite would not find by itself. */
function selectRequiredTests({ grading, trees }: SubmittedTrees, { earlier, ownFiles }: RequirementInputs): TestsToRun {
  const known = [...new Set([...earlier.tests.values(), ...earlier.unnamed].map(({ file }) => file))]
  const isFoundAnyway = (file: string) => Object.hasOwn(grading.startResults.passed, file) && !trees.sealed.has(file)
  const files = [...ownFiles.map(({ file }) => file), ...known.filter((file) => !isFoundAnyway(file))]
  return { whole: requiredSuites(grading), files, known }
}

/**
 * Runs the checks that would verify a step once more, just as they ran when they failed before it. `wanted` is how the
 * tests of `proof` have passed already, beside the whole suite.
 */
async function confirmProof(grading: Grading, trees: GradingTrees, wanted: TestsToRun, proof: string[]) {
  const step = withRepeatableChecks(withExamplesInForce(grading, grading.step))
  // Prepared anew, since the first run may have written to the dependencies.
  const prepared = await prepareForChecks(grading, trees)
  const alone = await runOwnChecks(grading, prepared, step, createCheckContext(grading, 'own', step.id))
  const failures = checkFailures(alone.checkResults, step).map(
    (failure): Failure => ({ ...failure, message: `passed once, and then failed:\n${failure.message}` }),
  )
  const passes = ({ tests }: SuiteResults, id: string) => tests.get(id)?.outcome === 'passed'
  const failedAlone = proof.filter((id) => !passes(alone.results, id))
  if (failedAlone.length === 0) return failures

  // A test that needs others to run before it is proof only if it failed beside them too.
  const withSuite = await runTestsOn(prepared, wanted)
  const beforeWork = await runTestsOn((await prepareBaseTree(grading)).prepared, wanted)
  const isUnsound = (id: string) =>
    withSuite.tests.has(id) ? passes(beforeWork, id) || !passes(withSuite, id) : alone.results.tests.has(id)
  for (const id of failedAlone.filter(isUnsound)) {
    const message = `passed beside the other tests, but fails when its file is run alone:\n${alone.results.tests.get(id)?.message ?? ''}`
    failures.push({ test: id, step: step.id, message: message.trim() })
  }
  return failures
}
