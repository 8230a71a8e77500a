import type { Commits, JournalEvent } from '../store/index.js'
import { type BranchParts, branchStem, runRef } from './commit-work.js'
import { next } from './next.js'
import type { Recorder } from './recorder.js'
import { acceptedSteps, isTipProvisional } from './state.js'

/** One of a run's two branches, and where it should be. */
interface BranchTarget {
  event: 'branched' | 'pending-branched'
  name: string | undefined
  /** What a new name is made from. */
  stem: string
  /** Absent where there is nothing to put on the branch. */
  commit: string | undefined
}

/** Moves the result branch to the last accepted step, and the pending branch to the last provisional one. It can be repeated at any time. */
export async function updateBranches({ recorder, commits }: BranchParts): Promise<void> {
  if (!commits) return
  const { state } = recorder
  const stem = branchStem(state)
  const accepted = acceptedSteps(state).at(-1)?.commit ?? state.started.origin.commit
  const provisional = isTipProvisional(state) ? state.kept.findLast(({ commit }) => commit)?.commit : undefined
  if (accepted) await updateBranch(recorder, commits, { event: 'branched', name: state.branch, stem, commit: accepted })

  // A resume keeps the provisional steps anew. The branch stays until it is known what has become of them.
  const isSettled = () => !state.halted && next(state).length === 0
  if (!provisional && !(state.pendingBranch && isSettled())) return
  const pendingStem = `${state.branch?.replace(/^tieoff[/-]/, '') ?? stem}-pending`
  await updateBranch(recorder, commits, {
    event: 'pending-branched',
    name: state.pendingBranch,
    stem: pendingStem,
    commit: provisional,
  })
}

async function updateBranch(recorder: Recorder, commits: Commits, target: BranchTarget): Promise<void> {
  const { event, stem, commit } = target
  const { tip, isCheckedOut } = (target.name && (await commits.readBranch(target.name))) || {}
  if (commit && tip === commit) return
  // A branch that the user has committed to, or has checked out, is theirs now.
  const isFree = !isCheckedOut && (!tip || isOwnCommit(recorder, target, tip))
  const own = isFree ? target.name : undefined
  if (own && tip) await saveIfLeftBehind(recorder, commits, tip)
  if (!commit) {
    if (own && tip) await commits.deleteBranch(own, tip)
    return recorder.record({ type: 'pending-branched' })
  }
  const name = own ?? (await commits.findFreeBranchName(stem))
  if (!own) recorder.record({ type: event, branch: name })
  // Another run of the same plan may have chosen the same name at the same moment.
  if (!(await commits.moveBranch(name, commit, own && tip)))
    await updateBranch(recorder, commits, { ...target, name: undefined })
}

function isOwnCommit({ journal, state }: Recorder, target: BranchTarget, commit: string): boolean {
  const hasMadeIt = (event: JournalEvent) => {
    if (event.type === 'branched') return Object.values(event.rebuilt ?? {}).includes(commit)
    if (event.type === 'kept-provisionally') return target.event === 'pending-branched' && event.commit === commit
    return event.type === 'kept' && event.commit === commit
  }
  return commit === state.started.origin.commit || journal.events.some(hasMadeIt)
}

/** A tip that holds reopened steps stays under a ref. */
async function saveIfLeftBehind({ state }: Recorder, commits: Commits, tip: string): Promise<void> {
  const isKept = tip === state.started.origin.commit || state.kept.some(({ commit }) => commit === tip)
  if (!isKept) await commits.setRef(runRef(state, `reopened-${tip.slice(0, 8)}`), tip)
}
