import type { TreeId } from '../store/store.js'
import { nameFor, slugOf } from '../support/hash.js'
import { type Attempt, subjectOf } from './attempt.js'
import type { State, Work } from './state.js'

type Parts = Pick<Attempt, 'recorder' | 'commits'>

/** Commits a step's work on top of the kept steps. */
export async function commitStep(
  { recorder: { state }, commits }: Parts,
  id: string,
  work: Work,
): Promise<string | undefined> {
  const last = state.kept.at(-1)
  const subject = subjectOf(state, id)
  const request = state.launch.outline.steps.find((step) => step.id === id)?.request ?? ''
  return commits?.commit({
    parent: last?.commit ?? state.started.origin.commit,
    from: last?.tree ?? state.started.start.tree,
    to: work.tree,
    message: subject.endsWith(request) ? subject : `${subject}\n\n${request}`,
    date: work.at,
  })
}

/** Puts work that is not on the branch under a ref in the user's repository, and returns the ref. */
export async function saveWork(
  { recorder: { state }, commits }: Parts,
  id: string,
  base: TreeId,
  tree: TreeId,
  why: string,
): Promise<string | undefined> {
  if (!commits) return undefined
  const { origin, start } = state.started
  const parent = state.commits.get(base)
  const message = `${subjectOf(state, id)}\n\nNot accepted: ${why}.`
  const change = {
    parent: parent ?? origin.commit,
    from: parent ? base : start.tree,
    to: tree,
    message,
    date: new Date().toISOString(),
  }
  const ref = refOf(state, `step-${nameFor(id)}-${tree.slice(0, 8)}`)
  await commits.setRef(ref, await commits.commit(change))
  return ref
}

/** Moves the result branch to the last kept step. It can be repeated at any time. */
export async function updateBranch({ recorder, commits }: Parts, isTaken = false): Promise<void> {
  if (!commits) return
  const { started, launch, kept, branch } = recorder.state
  const wanted = kept.at(-1)?.commit ?? started.origin.commit
  const { tip, isCheckedOut } = (branch && !isTaken && (await commits.branch(branch))) || {}
  if (!wanted || tip === wanted) return
  const isOurs =
    !tip ||
    tip === started.origin.commit ||
    recorder.journal.events.some((event) => event.type === 'kept' && event.commit === tip)
  // A branch that the user has committed to, or has checked out, is theirs now.
  const isFree = branch && !isTaken && isOurs && !isCheckedOut
  const name = isFree ? branch : await commits.freeBranch(slugOf(launch.outline.title.replace(/\.md$/i, '')) || 'chain')
  if (!isFree) recorder.record({ type: 'branched', branch: name })
  else if (tip && tip !== started.origin.commit && !kept.some(({ commit }) => commit === tip)) {
    await commits.setRef(refOf(recorder.state, `reopened-${tip.slice(0, 8)}`), tip)
  }
  // Another run of the same plan may have chosen the same name at the same moment.
  if (!(await commits.moveBranch(name, wanted, isFree ? tip : undefined)))
    await updateBranch({ recorder, commits }, true)
}

function refOf({ started }: State, name: string): string {
  return `refs/tieoff/${started.run}/${name}`
}
