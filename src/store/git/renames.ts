import { git } from './git.js'
import type { Store, TreeId } from './store.js'

/** The files that git takes to have been renamed between two trees. */
export async function findRenames(store: Store, base: TreeId, tree: TreeId): Promise<{ from: string; to: string }[]> {
  const args = ['diff-tree', '-r', '-z', '--find-renames', '--diff-filter=R', '--name-status', base, tree]
  const records = (await git(args, store.options())).matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g)
  return [...records].map(([, from = '', to = '']) => ({ from, to }))
}
