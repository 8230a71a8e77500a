import { SetupFailed } from '../environment/install.js'
import { changedPaths, type Files, takeFrom } from '../store/files.js'
import { git } from '../store/git.js'
import type { TreeId } from '../store/store.js'
import { type Probe, suiteOwner, type Verdict } from '../store/verdict.js'
import { clip } from '../support/text.js'
import { type Assignment, emptyVerdict, type Grader } from './assignment.js'
import type { Submission } from './demands.js'
import { examine } from './examine.js'
import { faultsOf, type WorkHistory } from './faults.js'
import { pathTest } from './ids.js'
import { frozenTree, layersBefore, layOut } from './layout.js'
import { findLeaks } from './leaks.js'
import { ownFilesOf } from './own-files.js'
import { probe } from './probe.js'
import { runTests } from './run-tests.js'
import { checkStage } from './stages.js'
import { graderAfter } from './succession.js'
import { mayBlameTree, startsUnrunnable, unrunnable } from './unrunnable.js'

export interface Work extends WorkHistory {
  tree: TreeId
  probe: Probe
  /** Whether to try the agent's edits to the test surface if nothing else passes, for a person to review. */
  mayReview: boolean
}

/** Grades a snapshot. What the snapshot is not to blame for is thrown as a `CannotRunError`. */
export async function grade(first: Grader, assignment: Assignment, work: Work): Promise<Verdict> {
  const grader = await graderAfter(first, [...assignment.kept, { step: assignment.step.id, tree: work.tree }])
  const { host, surface } = grader
  const [base, snapshot] = await Promise.all([host.store.files(assignment.base), host.store.files(work.tree)])
  const frozen = await frozenTree(grader, assignment.kept)
  const changed = changedPaths(base, snapshot)
  const edits = await surface.edits(snapshot, frozen)
  const editedTests = (await surface.edits(snapshot, base)).filter((path) => frozen.has(path))
  const under = (adopted: string[], isReviewed: boolean) =>
    blaming({ first, grader }, assignment, {
      snapshot,
      frozen: takeFrom(frozen, snapshot, adopted),
      adopted,
      isReviewed,
      probe: work.probe,
    })

  const replaced = edits.filter(pathTest(assignment.step.replaces.patterns))
  const verdict = { ...(await under(replaced, false)), editedTests }
  // So that the journal tells a failing test which a mined step retires from one that was repaired.
  verdict.retired = [...verdict.retired, ...(assignment.step.ledger?.retired ?? [])]
  // If a check failed and now passes on the very same tree, that says something about the check and nothing of the work.
  if (changed.length === 0) verdict.proof = []
  const faults = [
    ...(await faultsOf(grader, assignment, work, snapshot, changed)),
    ...(await findLeaks(grader, assignment, snapshot)),
  ]
  if (faults.length > 0) return { ...verdict, failures: [...faults, ...verdict.failures] }

  // Only the suite is open to review: no edit of the agent's may decide a sealed check.
  const { failures } = verdict
  const isAtIssue = (path: string) => changed.includes(path) || failures.some(({ test }) => test.startsWith(path))
  const paths = edits.filter((path) => !replaced.includes(path) && isAtIssue(path))
  if (
    !work.mayReview ||
    failures.length === 0 ||
    paths.length === 0 ||
    failures.some(({ step }) => step !== suiteOwner)
  )
    return verdict
  const reviewed = await under([...replaced, ...paths], true)
  if (reviewed.failures.length > 0) return verdict
  return {
    ...reviewed,
    editedTests,
    needsApproval: { paths, failures, diff: await diffOf(grader, frozen, snapshot, paths) },
  }
}

/** What worked on the tree that the step started from, and does not work now, is the snapshot's failure. */
async function blaming(
  { first, grader }: Record<'first' | 'grader', Grader>,
  assignment: Assignment,
  submission: Submission,
): Promise<Verdict> {
  try {
    return await examine(grader, assignment, submission)
  } catch (error) {
    if (!mayBlameTree(error)) throw error
    const isSetup = error instanceof SetupFailed
    const { step, survey } = assignment
    if (!startsUnrunnable(assignment)) await ensureBaseRuns({ first, grader }, assignment, isSetup)
    const failure = isSetup
      ? { test: unrunnable.setup, message: error.failure.message }
      : { test: unrunnable.runner, message: error.message }
    const tests = Object.fromEntries(ownFilesOf(grader, step, survey).map(({ file }) => [file, []]))
    return { ...emptyVerdict(), tests, failures: [{ ...failure, step: suiteOwner }] }
  }
}

async function ensureBaseRuns(
  { first, grader }: Record<'first' | 'grader', Grader>,
  assignment: Assignment,
  isSetup: boolean,
): Promise<void> {
  const layout = await layOut(grader, await layersBefore(grader, assignment))
  const laid = await grader.installations.lay(layout.source, layout.graded, { fresh: isSetup })
  if (laid.kind === 'failed') throw new SetupFailed(laid.failure)
  if (isSetup) return
  const before = await graderAfter(first, assignment.kept)
  await runTests(before, await checkStage(before, layout, assignment.survey), {
    whole: before.suites.filter(({ required }) => required),
    files: [],
  })
  await probe(first, assignment)
}

async function diffOf({ host: { store } }: Grader, from: Files, to: Files, paths: string[]): Promise<string> {
  const trees = await Promise.all([from, to].map((files) => store.write(takeFrom(new Map(), files, paths))))
  return clip(
    await git(['diff-tree', '-r', '-p', '--find-renames', '--no-ext-diff', ...trees], store.options()),
    100_000,
  )
}
