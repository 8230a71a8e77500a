import { git, listChangedPaths, mergeTrees, resolveCommit, treeOfCommit } from '../../store/index.js'

/**
 * Whether a person has taken all of a commit's change out again, whatever their message says. If a later step did, which
 * one of `stepCommits` would show, the plan has asked for both.
 */
export async function isUndoneByHand(
  root: string,
  commit: string,
  head: string,
  stepCommits: string[],
): Promise<boolean> {
  const [before, after] = [await treeBefore(root, commit), await treeOfCommit(root, commit)]
  const changed = await listChangedPaths(root, before, after)
  const isAbsentFrom = async (tree: string) => {
    const changedSince = new Set(await listChangedPaths(root, after, tree))
    if (!changed.every((path) => changedSince.has(path))) return false
    const reverted = await mergeTrees(root, after, tree, before)
    return 'tree' in reverted && reverted.tree === tree
  }
  if (changed.length === 0 || !(await isAbsentFrom(await treeOfCommit(root, head)))) return false

  const later = new Set((await git(['rev-list', `${commit}..${head}`, '--'], { cwd: root })).split('\n'))
  for (const other of new Set(stepCommits.filter((each) => later.has(each)))) {
    const isAbsentAfter = await isAbsentFrom(await treeOfCommit(root, other))
    if (isAbsentAfter && !(await isAbsentFrom(await treeBefore(root, other)))) return false
  }
  return true
}

async function treeBefore(root: string, commit: string): Promise<string> {
  return treeOfCommit(root, await resolveCommit(root, `${commit}^`))
}
