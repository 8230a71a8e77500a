import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { removePath } from '../support/paths.js'
import { changedPaths, type Entry, isLink, layOver, modeOf, takeFrom } from './files.js'
import { tryGit } from './git.js'
import type { Store, TreeId } from './store.js'

export interface Reapplied {
  tree: TreeId
  /** Text files among these hold conflict markers; the others hold the work's version. */
  conflicts: string[]
}

/** Carries the changes from `base` to `work` over to `tip`. */
export async function reapply(store: Store, base: TreeId, work: TreeId, tip: TreeId): Promise<Reapplied> {
  if (base === tip) return { tree: work, conflicts: [] }
  const [before, after, onto] = await Promise.all([store.files(base), store.files(work), store.files(tip)])
  const changed = changedPaths(before, after)
  const merged = new Map<string, Entry>()
  const conflicts: string[] = []
  for (const path of changed) {
    const [old, mine, theirs] = [before.get(path), after.get(path), onto.get(path)]
    if (theirs === old || theirs === mine) continue
    const result = mine && theirs ? await mergeFile(store, old, mine, theirs) : undefined
    if (result) merged.set(path, result.entry)
    if (!result?.clean) conflicts.push(path)
  }
  const files = layOver(takeFrom(onto, after, changed), merged)
  // A file on one side and a folder on the other displace each other.
  const displaced = [...onto.keys()].filter((path) => !files.has(path) && !changed.includes(path))
  return { tree: await store.write(files), conflicts: [...conflicts, ...displaced] }
}

async function mergeFile(store: Store, old: Entry | undefined, mine: Entry, theirs: Entry) {
  if (isLink(mine) || isLink(theirs)) return undefined
  const cwd = mkdtempSync(join(store.folder, 'merge-'))
  try {
    for (const [name, entry] of Object.entries({ accepted: theirs, base: old, step: mine })) {
      writeFileSync(join(cwd, name), entry ? await store.read(entry) : '')
    }
    const { code, stdout } = await tryGit(['merge-file', '-p', 'accepted', 'base', 'step'], store.options({ cwd }))
    // The code counts conflicts; past 127 it means a binary file.
    if (code > 127) return undefined
    const mode = modeOf(old && modeOf(old) === modeOf(mine) ? theirs : mine)
    return { entry: await store.add(stdout, mode), clean: code === 0 }
  } finally {
    removePath(cwd)
  }
}
