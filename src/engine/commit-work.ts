import { dirname } from 'node:path'
import { maskLeaks } from '../grading/index.js'
import { type Commits, type JournalEvent, overlayFiles, type Store, type TreeId, type Verdict } from '../store/index.js'
import { CannotRunError, safeName, slugOf } from '../support/index.js'
import type { Attempt } from './attempt.js'
import { summarizeChange } from './change/summarize-change.js'
import { writeCommitMessage, writeUnacceptedMessage } from './commit-message/commit-message.js'
import type { KeepAction } from './next.js'
import { type AttemptState, type StepWork, stateOfStep } from './state.js'

export type BranchParts = Pick<Attempt, 'recorder' | 'commits'>

/** Commits a step's work, and returns the event that keeps it. A provisional step gets the very commit that it will have once it is accepted. */
export async function keepStep(attempt: Attempt, { step, work, isProvisional }: KeepAction): Promise<JournalEvent> {
  const { recorder, project, commits, context } = attempt
  const { state } = recorder
  const { delivers = {} } = stateOfStep(state, step).grading?.verdict ?? {}
  // Later steps get the newer version of a test that this one delivers, unless they work in the user's own checkout.
  const isHandedOn = (path: string) => commits && !state.launch.attended && !project.isSealed(path)
  const handedOn = Object.fromEntries(Object.entries(delivers).filter(([path]) => isHandedOn(path)))
  const tree = await addFilesToTree(context.runtime.store, work.tree, handedOn)
  const commit = commits && (await commitStep(commits, state, step, work, delivers))
  return { type: isProvisional ? 'kept-provisionally' : 'kept', step, tree, commit }
}

/** Commits a step's work, and the sealed files that it delivers, on top of the steps that `state` has kept. */
async function commitStep(
  commits: Commits,
  state: AttemptState,
  id: string,
  work: StepWork,
  delivers: Verdict['delivers'],
): Promise<string> {
  const { kept, started } = state
  const last = kept.findLast(({ commit }) => commit)
  return commits.commit({
    parent: last?.commit ?? started.origin.commit,
    from: last ? await addFilesToTree(commits.store, last.tree, last.verdict.delivers) : started.start.tree,
    to: await addFilesToTree(commits.store, work.tree, delivers),
    message: writeCommitMessage(state, id, await summarizeChange(commits.store, work.base, work.tree)),
    date: work.at,
  })
}

/** Makes the run's commits again from the store, if the branch was deleted and git has pruned them. */
export async function rebuildCommits({ recorder, commits }: BranchParts): Promise<void> {
  const { state } = recorder
  const { start, origin, at, root } = state.started
  const last = state.kept.findLast(({ commit }) => commit)?.commit ?? origin.commit
  // A run that has only just begun cannot have lost anything.
  if (!commits || !last || state.sequence <= 2 || (await commits.has(last))) return
  if (start.head && !(await commits.has(start.head))) {
    throw new CannotRunError(
      `The commit ${start.head.slice(0, 10)}, which this run started from, is no longer in ${root}. Fetch it back, or start a new run.`,
    )
  }
  const rebuilt: Record<string, string> = {}
  const remakeIfMissing = async (commit: string | undefined, make: () => Promise<string | undefined>) => {
    const made = commit && !(await commits.has(commit)) ? await make() : undefined
    if (commit && made) rebuilt[commit] = made
    return made ?? commit
  }
  const first = await remakeIfMissing(origin.commit, () => commits.remakeOrigin(start, origin, at))
  const started = { ...state.started, origin: { ...origin, commit: first } }
  const rebuiltSoFar: AttemptState = { ...state, started, kept: [] }
  for (const kept of state.kept) {
    const { work } = stateOfStep(state, kept.step)
    const remake = async () => work && commitStep(commits, rebuiltSoFar, kept.step, work, kept.verdict.delivers)
    const commit = await remakeIfMissing(kept.commit, remake)
    rebuiltSoFar.kept.push({ ...kept, commit })
  }
  const branch = state.branch ?? (await commits.findFreeBranchName(branchStem(state)))
  recorder.record({ type: 'branched', branch, rebuilt })
}

/** Puts work that is not on the branch under a ref in the user's repository, without its secrets, and returns the ref. */
export async function saveWork(
  { recorder: { state, journal }, commits }: BranchParts,
  id: string,
  base: TreeId,
  tree: TreeId,
  why: string,
): Promise<string | undefined> {
  if (!commits) return undefined
  const { origin, start } = state.started
  const known = state.commits.get(base)
  const parent = known && (await commits.has(known)) ? known : undefined
  const maskContext = { runtime: { store: commits.store }, start, secrets: [] }
  const change = {
    parent: parent ?? origin.commit,
    from: parent ? base : start.tree,
    to: await maskLeaks(maskContext, { base, journalFolder: dirname(journal.path) }, tree),
    message: writeUnacceptedMessage(state, id, why),
    date: new Date().toISOString(),
  }
  const ref = runRef(state, `step-${safeName(id)}-${tree.slice(0, 8)}`)
  await commits.setRef(ref, await commits.commit(change))
  return ref
}

async function addFilesToTree(store: Store, tree: TreeId, files: Verdict['delivers'] = {}): Promise<TreeId> {
  const added = new Map(Object.entries(files))
  return added.size === 0 ? tree : store.write(overlayFiles(await store.files(tree), added))
}

export function branchStem({ launch }: AttemptState): string {
  return slugOf(launch.outline.title.replace(/\.md$/i, '')) || 'chain'
}

export function runRef({ started }: AttemptState, name: string): string {
  return `refs/tieoff/${started.run}/${name}`
}
