import { type AttemptState, formatTrailer, readTrailers, trailerOf } from '../../engine/index.js'
import { type Commits, listChangedPaths, mergeTrees, resolveCommit, treeOfCommit } from '../../store/index.js'
import type { AcceptedWork } from './steps-to-take.js'

export type Combination = { tip: string | undefined } | { step: string; conflicts: string[] }

/**
 * Puts each step's commit on top of `head`, as a cherry-pick would, and moves no ref. A commit that is on top of it already
 * stays as it is, as in a fast-forward. Merging the branch would bring along the edits that were uncommitted when the run began.
 */
export async function combine(
  state: AttemptState,
  commits: Commits,
  head: string | undefined,
  works: AcceptedWork[],
): Promise<Combination> {
  const { root } = state.started
  let tip = head
  for (const { step, commit } of works) {
    const parent = await resolveCommit(root, `${commit}^`)
    if (parent === tip) {
      tip = commit
      continue
    }
    const treeOf = (each: string | undefined) => treeOfCommit(root, each)
    const [base, ours, theirs] = await Promise.all([treeOf(parent), treeOf(tip), treeOf(commit)])
    const merged = await mergeTrees(root, base, ours, theirs)
    if ('conflicts' in merged) return { step: step.id, conflicts: merged.conflicts }
    // Earlier releases wrote no trailer, and nothing else would mark the copy.
    const trailer = formatTrailer(trailerOf(state.launch.outline, step))
    const withTrailer = (message: string) => (readTrailers(message).length > 0 ? message : `${message}\n\n${trailer}`)
    tip = await commits.copyCommit(commit, { tree: merged.tree, parent: tip, reword: withTrailer })
  }
  return { tip }
}

/** The paths whose uncommitted edits the run started from, and that no commit up to `head` has changed since. */
export async function findStillUncommitted({ started }: AttemptState, head: string | undefined): Promise<string[]> {
  const { root, origin, start } = started
  if (origin.edits.length === 0) return []
  const committed = new Set(
    await listChangedPaths(root, await treeOfCommit(root, start.head), await treeOfCommit(root, head)),
  )
  return origin.edits.filter((path) => !committed.has(path))
}
