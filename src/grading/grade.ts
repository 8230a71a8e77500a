import { waitsForPerson } from '../plan/index.js'
import { pythonInstallSurface } from '../runners/index.js'
import type { Failure, Verdict } from '../store/index.js'
import { filesOf } from '../test-environment/index.js'
import { describeEdits } from './approval/describe-edits.js'
import { settleEarlierEdits } from './approval/earlier-edits.js'
import { spareOutdatedChecks } from './approval/outdated-checks.js'
import { type GradeRequest, type Grading, type GradingContext, startGrading } from './context.js'
import { withLaterFindings } from './delivered/delivered-suite.js'
import { type BranchRun, runBranch, whyUnguarded } from './delivered/run-branch.js'
import { isNewRace } from './failures/flaky.js'
import { reportFailures } from './failures/report-failures.js'
import { findSpecialCases } from './faults/special-cases/special-cases.js'
import { findWorkFaults, type WorkHistory } from './faults/work-faults.js'
import { type EarlierVersionsRun, runEarlierVersions } from './protection/earlier-versions.js'
import { findTestsMendedByEdits } from './protection/mended-tests.js'
import { runWithEditsReverted } from './protection/revert-edits.js'
import { findStepEdits, type StepEdits } from './protection/step-edits.js'
import { missingFromReport } from './required/compare-results.js'
import { type RequiredRun, runRequired } from './required/run-required.js'
import type { GradedWork } from './required/run-step-checks.js'
import { redetectSuites } from './trees/redetect-suites.js'
import { findRenamedModules } from './trees/renamed-modules.js'

export interface SubmittedWork extends WorkHistory, GradedWork {
  /** Whether work that passes only with the agent's edits to tests or settings goes to a person. Otherwise it fails. */
  mayReview: boolean
  /**
   * Whether a person is there to decide on doubtful work. Otherwise a step that changed nothing, and that no check shows
   * done, fails, and source that seems to special-case an example is only noted.
   */
  mayBeUnchanged?: boolean
  /** Why the agent's round may have left the work half done. */
  unfinished?: string
}

// An approval is bound to these words, and must outlast an example that is added to the step.
const confirmUnchanged =
  'No file was changed, and no check shows that the request is met. Confirm that nothing needed changing.'

/** Grades a snapshot of the agent's work. What the snapshot is not to blame for is thrown as a `CannotRunError`. */
export async function grade(context: GradingContext, request: GradeRequest, work: SubmittedWork): Promise<Verdict> {
  const { step, kept } = request
  const surface = context.hiddenTestsOnly ? context.surface : context.surface.joinedWith([pythonInstallSurface])
  const started = startGrading({ ...context, surface }, { ...request, startResults: withLaterFindings(request) })
  const renames = await findRenamedModules(started, work.tree)
  const grading = { ...started, ownRenames: renames }
  const withStepsSuites = await redetectSuites(grading, [...kept, { step: step.id, tree: work.tree }])
  const edits = await findStepEdits(withStepsSuites, work.tree)
  const faults = await findWorkFaults(withStepsSuites, work, edits)
  const verdict = await runEverything(grading, work, edits)

  // If a check failed and now passes on the very same tree, that says something about the check and nothing of the work.
  const proof = edits.changed.length > 0 ? verdict.proof : []
  const isShownDone = proof.length > 0 || waitsForPerson(step) || context.hiddenTestsOnly
  if (work.unfinished && !isShownDone) faults.push({ test: 'the request', step: step.id, message: work.unfinished })
  const graded = { ...verdict, proof, editedTests: edits.altered, ...(renames.length > 0 && { renames }) }
  // Doing nothing keeps behaviour too, and an example shows only one point of a request.
  if (edits.changed.length === 0 && step.checks.every(({ kind }) => kind === 'behaviour' || kind === 'example')) {
    if (work.mayBeUnchanged) graded.needsPerson = confirmUnchanged
    else faults.unshift({ test: 'the request', step: step.id, message: 'No file was changed.' })
  }
  if (faults.length + verdict.failures.length > 0)
    return { ...graded, failures: [...faults, ...verdict.failures], needsApproval: undefined, needsPerson: undefined }

  const { strong, weak } = await findSpecialCases(withStepsSuites, edits)
  const [asked, noted] = work.mayBeUnchanged ? [strong, weak] : [[], [...strong, ...weak]]
  if (asked.length > 0) graded.needsPerson = [graded.needsPerson ?? [], asked].flat().join(' ')
  return { ...graded, notes: [...graded.notes, ...noted] }
}

async function runEverything(grading: Grading, work: SubmittedWork, edits: StepEdits): Promise<Verdict> {
  const mayReview = work.mayReview && !grading.step.ledger
  const hasEdits = edits.unfrozen.length > edits.allowed.length || edits.own.length > 0

  // 1. Do the checks and the suite pass, with the tests frozen? If not, they may with the agent's version of the tests.
  const frozen = await runRequired(grading, work, edits, { isReviewed: false })
  const frozenFailures = frozen.verdict.failures
  // Browser QA replays what it has just recorded, so a model is not paid twice.
  const earlierVerdicts = [...(grading.earlierVerdicts ?? []), frozen.verdict]
  const runAgentsTests = async () =>
    spareOutdatedChecks(frozen, await runRequired({ ...grading, earlierVerdicts }, work, edits, { isReviewed: true }))
  // Work that fails either way is told what fails as it stands, and none of its edits become frozen.
  const fail = async (failures: Failure[], changes: Partial<Verdict> = {}): Promise<Verdict> => ({
    ...frozen.verdict,
    ...changes,
    failures: await reportFailures(grading, failures),
  })
  // A test that is generated from the product's data can vanish with no edit to any test file.
  const mayNeedEdits = hasEdits || frozenFailures.every(({ message }) => message === missingFromReport)
  let run = mayReview && frozenFailures.length > 0 && mayNeedEdits ? await runAgentsTests() : frozen
  if (!run.ran) return fail(run.verdict.failures)

  // 2. Do the project's tests and `always` pass as the branch will have them?
  const branch = await runBranch(run)
  const failures = [...run.verdict.failures, ...branch.failures]
  if (failures.length > 0) return fail(mayReview ? failures : [...failures, ...branch.lost], branch.changes)

  // 3. Do the tests that steps have added pass as this step found them?
  const versions = await runEarlierVersions(run, branch)
  const mended = mayReview ? findTestsMendedByEdits(frozen, branch) : []
  const outdated = [...frozenFailures, ...branch.lost, ...versions.failures, ...mended]
  // A test that passed on a rerun did so without the agent's edits. Approving those would let a race through unseen.
  const testFiles = filesOf(run.earlier.delivered.values())
  const mayBeEdited = ({ test }: Failure) =>
    edits.mayWeaken.some((path) => test.startsWith(path) || !testFiles.has(path))
  const races = outdated.filter((failure) => isNewRace(failure) && !mayBeEdited(failure))
  if (races.length > 0) return fail(firstOfEachTest(races), branch.changes)

  // 4. Do the commands pass with the agent's edits to scripts and settings reverted?
  const reverted = await runWithEditsReverted(run, branch)

  // An approval freezes the agent's version of the tests, so that version must pass.
  const concernsTests = outdated.length > 0 || edits.unfrozen.some((path) => reverted.before.has(path))
  if (mayReview && hasEdits && concernsTests && run === frozen) run = await runAgentsTests()
  if (!run.ran || run.verdict.failures.length > 0) return fail(run.verdict.failures)

  // What is left fails only for want of the agent's edits. A person may accept that.
  const toApprove = await reportFailures(grading, firstOfEachTest([...outdated, ...reverted.failures]))
  if (toApprove.length === 0) return passingVerdict(run, branch, versions)
  if (!mayReview) return fail(toApprove, branch.changes)
  const { verdict, needed } = approvesTests(run) ? await settleEarlierEdits(run, branch, work) : { ...run, needed: [] }
  const passed = passingVerdict({ ...run, verdict }, branch, versions)
  const isSoundProof = (name: string) =>
    frozen.verdict.proof.includes(name) && !toApprove.some(({ test }) => test === name)
  return {
    ...passed,
    proof: passed.proof.filter(isSoundProof),
    adopted: [...new Set([...passed.adopted, ...reverted.before.keys()])],
    needsApproval: await describeEdits(run, branch, {
      failures: toApprove,
      reverted: reverted.before,
      earlierEdits: needed,
    }),
  }
}

const approvesTests = (run: RequiredRun) => run.isReviewed || run.keepsFrozenTests === true

function passingVerdict(run: RequiredRun, branch: BranchRun, versions: EarlierVersionsRun): Verdict {
  const { verdict, edits } = run
  const unapproved = { pinned: versions.pinned, ...(edits.moves.length > 0 && { moves: edits.moves }) }
  return {
    ...verdict,
    ...branch.changes,
    notes: [...verdict.notes, ...branch.notes],
    flaky: [...new Set([...verdict.flaky, ...branch.flaky, ...versions.flaky])],
    ...(approvesTests(run) ? { unpins: true } : unapproved),
    needsPerson:
      [verdict.needsPerson, branch.needsPerson ?? whyUnguarded(run, branch)].filter(Boolean).join('\n') || undefined,
  }
}

function firstOfEachTest(failures: Failure[]): Failure[] {
  return failures.filter(({ test }, index) => failures.findIndex((other) => other.test === test) === index)
}
