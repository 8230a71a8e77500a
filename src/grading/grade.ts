import { type Failure, overlayFiles, type PreStepResults, type TreeId, type Verdict } from '../store/index.js'
import type { GradeRequest, GradingContext } from './context.js'
import { withRed } from './delivered/already-failing.js'
import { runBranch } from './delivered/run-branch.js'
import { whyUnguarded } from './delivered/unguarded.js'
import { findLeaks } from './faults/leaks.js'
import { findWorkFaults, type WorkHistory } from './faults/work-faults.js'
import { approvalFor, testsBefore } from './protection/approval.js'
import { runEarlierVersions } from './protection/earlier-versions.js'
import { runWithEditsReverted } from './protection/revert-edits.js'
import { findStepEdits, type StepEdits } from './protection/step-edits.js'
import { missing } from './required/compare-results.js'
import { reportFailures, runRequired } from './required/run-required.js'
import { redetectSuites } from './trees/redetect-suites.js'

export interface SubmittedWork extends WorkHistory {
  tree: TreeId
  probe: PreStepResults
  /** Whether work that passes only with the agent's edits to what judges it goes to a person. Otherwise it fails. */
  mayReview: boolean
  /** Why the agent's round may have left the work half done. */
  unfinished?: string
}

/** Grades a snapshot. What the snapshot is not to blame for is thrown as a `CannotRunError`. */
export async function grade(first: GradingContext, given: GradeRequest, work: SubmittedWork): Promise<Verdict> {
  const assignment = withFindings(given)
  const { step, kept } = assignment
  const grader = await redetectSuites(first, [...kept, { step: step.id, tree: work.tree }])
  const edits = await findStepEdits(grader, assignment, work.tree)
  const faults = [
    ...(await findWorkFaults(grader, assignment, work, edits.snapshot, edits.changed)),
    ...(await findLeaks(grader, assignment, edits.snapshot)),
  ]
  const verdict = await runEverything(first, assignment, work, edits)
  // If a check failed and now passes on the very same tree, that says something about the check and nothing of the work.
  const proof = edits.changed.length > 0 ? verdict.proof : []
  const isShownDone = proof.length > 0 || step.checks.some(({ kind }) => kind === 'person') || grader.hiddenTestsOnly
  if (work.unfinished && !isShownDone) faults.push({ test: 'the request', step: step.id, message: work.unfinished })
  const graded = { ...verdict, proof, editedTests: edits.altered }
  if (faults.length === 0) return graded
  return { ...graded, failures: [...faults, ...verdict.failures], needsApproval: undefined, needsPerson: undefined }
}

/** Runs the checks and the frozen suite, the suite as it will be delivered, and then all with the agent's edits taken back. */
async function runEverything(
  first: GradingContext,
  assignment: GradeRequest,
  work: SubmittedWork,
  edits: StepEdits,
): Promise<Verdict> {
  const mayReview = work.mayReview && !assignment.step.ledger
  const strict = await runRequired(first, assignment, { ...work, edits, isReviewed: false })
  // Browser QA replays what it has just recorded, so a model is not paid twice.
  const tried = [...(assignment.earlierVerdicts ?? []), strict.verdict]
  const withAgentsTests = () =>
    runRequired(first, { ...assignment, earlierVerdicts: tried }, { ...work, edits, isReviewed: true })
  // Work that fails either way is told what fails as it stands, and none of its edits become frozen.
  const failed = async (failures: Failure[], changes: Partial<Verdict> = {}): Promise<Verdict> => ({
    ...strict.verdict,
    ...changes,
    failures: await reportFailures(first, assignment, failures),
  })
  const hasEdits = edits.unfrozen.length > edits.allowed.length || edits.own.length > 0
  // Tests that are made from the product's data come and go with it.
  const mayBeEdits = (failures: Failure[]) => hasEdits || failures.every(({ message }) => message === missing)
  const isWorthReview = mayReview && strict.verdict.failures.length > 0 && mayBeEdits(strict.verdict.failures)
  let examined = isWorthReview ? await withAgentsTests() : strict
  if (!examined.ran) return failed(examined.verdict.failures)

  const branch = await runBranch(first, assignment, edits, examined)
  const failures = [...examined.verdict.failures, ...branch.failures]
  if (failures.length > 0) return failed(mayReview ? failures : [...failures, ...branch.lost], branch.changes)

  const earlier = examined === strict ? await runEarlierVersions(first, assignment, edits, examined, branch) : undefined
  const outdated = [...strict.verdict.failures, ...branch.lost, ...(earlier?.failures ?? [])]
  const commands = await runWithEditsReverted(assignment, edits, examined, {
    left: branch.files,
    linters: branch.linters,
    isReviewed: examined !== strict,
  })
  const concernsTests = outdated.length > 0 || [...commands.before.keys()].some((path) => edits.unfrozen.includes(path))
  if (mayReview && hasEdits && concernsTests && examined === strict) examined = await withAgentsTests()
  if (!examined.ran || examined.verdict.failures.length > 0) return failed(examined.verdict.failures)

  const isReviewed = examined !== strict
  const passed: Verdict = {
    ...examined.verdict,
    ...branch.changes,
    notes: [...examined.verdict.notes, ...branch.notes],
    flaky: [...new Set([...examined.verdict.flaky, ...branch.flaky, ...(earlier?.flaky ?? [])])],
    ...(isReviewed
      ? { unpins: true }
      : { pinned: earlier?.pinned, ...(edits.moves.length > 0 && { moves: edits.moves }) }),
  }
  passed.needsPerson = branch.doubt ?? (await whyUnguarded(examined, assignment, passed))
  // What fails only for want of the agent's edits. A person may accept that.
  const once = [...outdated, ...commands.failures].filter(
    ({ test }, at, all) => all.findIndex((other) => other.test === test) === at,
  )
  const held = await reportFailures(first, assignment, once)
  if (held.length === 0) return passed

  if (!mayReview) return failed(held, branch.changes)

  const after = overlayFiles(edits.snapshot, branch.delivered?.delivers ?? new Map())
  const before = new Map([
    ...commands.before,
    ...(await testsBefore(examined, edits, { lost: branch.lost, after, isReviewed })),
  ])
  return {
    ...passed,
    proof: passed.proof.filter(
      (name) => strict.verdict.proof.includes(name) && !held.some(({ test }) => test === name),
    ),
    adopted: [...new Set([...passed.adopted, ...commands.before.keys()])],
    needsApproval: await approvalFor(examined, { after, before, own: edits.changed }, held),
  }
}

/** What accepted steps have added to the survey: files that their tests write to, and tests that they found red. */
function withFindings(assignment: GradeRequest): GradeRequest {
  let { startResults: survey } = assignment
  for (const { red, rewritten = [] } of assignment.kept.flatMap(({ verdict }) => verdict.suite ?? []))
    survey = { ...withRed(survey, red), rewritten: survey.rewritten && [...survey.rewritten, ...rewritten] }
  return { ...assignment, startResults: survey }
}
