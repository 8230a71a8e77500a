import { existsSync } from 'node:fs'
import { acceptedSteps, type ProgressOptions } from '../../engine/index.js'
import { type Project, reopenProject } from '../../project/index.js'
import {
  Commits,
  carryUncommittedEdits,
  type Failure,
  type Head,
  moveHead,
  readSettledHead,
  Store,
  treeOfCommit,
} from '../../store/index.js'
import { CannotRunError, InputError, Interrupted, someOf } from '../../support/index.js'
import { openJournal, type Run, readRun, storePath } from '../run-folder.js'
import { commitTests, type TestsCommit } from '../sealed-tests.js'
import { findSharedPort } from '../step-app.js'
import { combine, findStillUncommitted } from './combine.js'
import { type CombinationToGrade, gradeCombination, isGradedAlready } from './grade-combination.js'
import { lockForTake, whyTakeMustWait } from './lock.js'
import { readRunToTake, refuseUnseenTake } from './offer.js'
import { type AcceptedWork, listLeftBehind, locateAcceptedWork, type StepLeftBehind } from './steps-to-take.js'

export interface TakeOptions extends ProgressOptions {
  /** Whether to commit the sealed tests too. */
  withTests?: boolean
  /** Names the accepted work and the user's branch as a page showed them. Nothing is taken if either has changed. */
  seen?: string
}

/** What `tieoff take --json` prints. Only the outcome `taken` changes anything. */
export interface TakeResult {
  outcome: 'taken' | 'up-to-date' | 'conflict' | 'failed'
  run: string
  /** Whether the run was still going. */
  running: boolean
  root: string
  /** The user's branch, or null on a detached HEAD. */
  branch: string | null
  /** Where HEAD is now. */
  commit: string | null
  /** The accepted steps that the branch lacked, with their commits on the result branch. */
  steps: { id: string; commit: string }[]
  /** Accepted steps that the user has reverted, which are not brought back. */
  reverted: string[]
  /** Whether the combined tree was graded. It is not if the run has graded that very tree. */
  graded: boolean
  /** With a `step`, the paths conflict with the branch. Without one, they conflict with uncommitted changes. */
  conflict: { step: string | null; paths: string[] } | null
  failures: Failure[]
  /** The paths whose uncommitted edits the run started from, and that the branch still lacks. */
  uncommitted: string[]
  /** Sealed tests. Those left out also hold tests of steps that were not accepted. */
  tests: { added: string[]; offered: string[]; leftOut: string[] }
  leftBehind: StepLeftBehind[]
  notes: string[]
}

/** Brings a run's accepted work onto the branch that is checked out, if the two pass together. */
export async function takeRun(folder: string, options: TakeOptions = {}): Promise<TakeResult> {
  const found = readRun(folder)
  using _lock = lockForTake(found)
  const run = { ...readRunToTake(folder), isLive: found.isLive }
  const { events } = openJournal(folder)
  const { state } = run
  const { root } = state.started
  const commits = new Commits(root, new Store(storePath(folder)))
  await ensureTakable(run, commits)
  const head = await readSettledHead(root)
  refuseUnseenTake(state, head, options.seen)
  const accepted = await locateAcceptedWork(state, events, head.commit)
  const missing = accepted.filter(({ place }) => place === 'missing')
  const result = await describeUntaken(run, head, accepted)

  const combined = await combine(state, commits, head.commit, missing)
  if ('conflicts' in combined)
    return { ...result, outcome: 'conflict', conflict: { step: combined.step, paths: combined.conflicts } }
  if (!combined.tip) return result

  const standing = accepted.filter(({ place }) => place !== 'reverted')
  const standingIds = standing.map(({ step }) => step.id)
  const tests = await prepareTests(run, combined.tip, standingIds, options.withTests ?? false)
  const commit = tests.isWanted ? await signIfWanted(commits, root, tests.commit, combined.tip) : combined.tip
  result.tests = { added: [], offered: tests.added, leftOut: tests.leftOut }
  if (commit === head.commit) return result

  const inTheWay = (paths: string[]): TakeResult => ({
    ...result,
    outcome: 'conflict',
    conflict: { step: null, paths },
  })
  // This is known in a moment, while grading may take minutes.
  const carried = await carryUncommittedEdits(
    root,
    await treeOfCommit(root, head.commit),
    await treeOfCommit(root, commit),
  )
  if ('conflicts' in carried) return inTheWay(carried.conflicts)

  const combination = { head: head.commit, tip: combined.tip, required: tests.isWanted ? standing : missing }
  Object.assign(result, await gradeUnlessGraded(run, combination, result.uncommitted, options))
  if (result.failures.length > 0) return { ...result, outcome: 'failed' }

  if (options.signal?.aborted) throw new Interrupted()
  ensureStillAccepted(folder, standing)
  const conflicts = await moveHead(root, head, commit, `tieoff take: run ${result.run}`)
  if (conflicts.length > 0) return inTheWay(conflicts)
  if (tests.isWanted) result.tests = { ...result.tests, added: tests.added, offered: [] }
  return { ...result, outcome: 'taken', commit }
}

async function ensureTakable({ state }: Run, commits: Commits): Promise<void> {
  const { started, launch, voided } = state
  if (voided) throw new InputError(voided.message)
  if (launch.attended)
    throw new InputError('The agent of this run worked in your checkout, so its work is there already.')
  if (!existsSync(started.root))
    throw new InputError(`This run's repository, ${started.root}, is gone. Put it back there.`)
  const last = acceptedSteps(state).at(-1)?.commit
  if (last && !(await commits.has(last)))
    throw new InputError("git has pruned this run's commits. Run `tieoff resume` to make them again.")
}

/** A person may have rejected a step while the work was being graded. */
function ensureStillAccepted(folder: string, works: AcceptedWork[]): void {
  const commits = new Set(acceptedSteps(readRunToTake(folder).state).map(({ commit }) => commit))
  const reopened = works.find(({ commit }) => !commits.has(commit))
  if (reopened)
    throw new CannotRunError(`Step ${reopened.step.id} was reopened meanwhile, so nothing was changed. Take again.`)
}

/** The result as it stands before anything is taken. */
async function describeUntaken({ state, isLive }: Run, head: Head, accepted: AcceptedWork[]): Promise<TakeResult> {
  const placed = (wanted: AcceptedWork['place']) => accepted.filter(({ place }) => place === wanted)
  return {
    outcome: 'up-to-date',
    run: state.started.run,
    running: isLive,
    root: state.started.root,
    branch: head.branch ?? null,
    commit: head.commit ?? null,
    steps: placed('missing').map(({ step, commit }) => ({ id: step.id, commit })),
    reverted: placed('reverted').map(({ step }) => step.id),
    graded: false,
    conflict: null,
    failures: [],
    uncommitted: await findStillUncommitted(state, head.commit),
    tests: { added: [], offered: [], leftOut: [] },
    leftBehind: listLeftBehind(state),
    notes: [],
  }
}

/** The sealed tests that `withTests` would commit, for asking a person before the grading begins. */
export async function listSealedTestsToAdd(folder: string): Promise<string[]> {
  const run = readRunToTake(folder)
  if (whyTakeMustWait(run) || run.state.launch.attended || !existsSync(run.state.started.root)) return []
  const { commit } = await readSettledHead(run.state.started.root)
  return commit ? (await prepareTests(run, commit, undefined, false)).added : []
}

async function prepareTests(run: Run, parent: string, steps: string[] | undefined, isAskedFor: boolean) {
  const tests = await commitTests(run, parent, steps).catch((error): TestsCommit => {
    // Tests that nobody has asked for must not keep the work from being taken.
    if (isAskedFor || !(error instanceof InputError)) throw error
    return { commit: parent, added: [], leftOut: [] }
  })
  return { ...tests, isWanted: isAskedFor && tests.added.length > 0 }
}

async function signIfWanted(commits: Commits, root: string, commit: string, parent: string): Promise<string> {
  if (!(await commits.areSigned())) return commit
  return commits.copyCommit(commit, { tree: await treeOfCommit(root, commit), parent })
}

async function gradeUnlessGraded(
  run: Run,
  combination: CombinationToGrade,
  uncommitted: string[],
  options: ProgressOptions,
) {
  let project: Project | undefined
  try {
    project = existsSync(run.state.started.plan) ? await reopenProject(run.state) : undefined
    if (await isGradedAlready(run, project, combination.tip)) return {}
    if (!project) throw new InputError(`The plan, ${run.state.started.plan}, is gone. Put it back.`)
    const port = run.isLive && findSharedPort(run.state, project.plan)
    if (port) throw new CannotRunError(`The run's checks need port ${port} too. Take again once the run has ended.`)
    const { signal, onProgress } = options
    onProgress?.({ type: 'note', message: 'Grading the work together with your branch.' })
    const { failures, notes } = await gradeCombination(run, project, combination, { signal, onProgress })
    return { graded: true, failures, notes }
  } catch (error) {
    if (!(error instanceof InputError || error instanceof CannotRunError)) throw error
    const hint =
      project && uncommitted.length > 0
        ? `\nThe run had your uncommitted ${someOf(uncommitted, 5)}. Commit what the project needs of that.`
        : ''
    error.message = `The work cannot be graded on your branch, so nothing was changed.\n${error.message}${hint}`
    throw error
  }
}
