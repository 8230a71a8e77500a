import { git } from './git.js'
import type { Store, TreeId } from './store.js'

/** The lines that differ between two trees. A file that is binary or huge counts for none. */
export async function countChangedLines(
  store: Store,
  base: TreeId,
  tree: TreeId,
): Promise<{ additions: number; deletions: number }> {
  const args = ['-c', 'core.bigFileThreshold=8m', 'diff-tree', '-r', '--find-renames', '--numstat', base, tree]
  const rows = [...(await git(args, store.options())).matchAll(/^(\d+)\t(\d+)\t/gm)]
  const sum = (column: number) => rows.reduce((total, row) => total + Number(row[column]), 0)
  return { additions: sum(1), deletions: sum(2) }
}
