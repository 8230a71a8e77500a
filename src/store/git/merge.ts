import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { removePath } from '../../support/index.js'
import { blobOf, changedPaths, type FileEntry, isLink, modeOf, overlayFiles, takeFrom } from './files.js'
import { tryGit } from './git.js'
import type { Store, TreeId } from './store.js'

export interface Reapplied {
  tree: TreeId
  /** Text files among these hold conflict markers; the others hold the work's version. */
  conflicts: string[]
  /** What each side did, for the conflicts that no markers show. */
  clashes: Record<string, string>
}

/** A merged file, with markers unless it is clean, or else why the two sides cannot be merged. */
type Merged = { entry: FileEntry; isClean: boolean } | { clash: string }

/** Carries the changes from `base` to `work` over to `tip`. */
export async function reapply(store: Store, base: TreeId, work: TreeId, tip: TreeId): Promise<Reapplied> {
  if (base === tip) return { tree: work, conflicts: [], clashes: {} }
  const [before, after, onto] = await Promise.all([store.files(base), store.files(work), store.files(tip)])
  const changed = new Set(changedPaths(before, after))
  const merged = new Map<string, FileEntry>()
  const marked: string[] = []
  const clashes = new Map<string, string>()
  for (const path of changed) {
    const [old, mine, theirs] = [before.get(path), after.get(path), onto.get(path)]
    if (theirs === old || theirs === mine) continue
    const result = await mergeFile(store, old, mine, theirs)
    if ('clash' in result) clashes.set(path, result.clash)
    else merged.set(path, result.entry)
    if ('entry' in result && !result.isClean) marked.push(path)
  }
  const files = overlayFiles(takeFrom(onto, after, changed), merged)
  for (const path of onto.keys()) {
    if (!files.has(path) && !changed.has(path))
      clashes.set(path, 'the other side has this file, and this step displaces it with a file or folder of its own')
  }
  const conflicts = [...marked, ...clashes.keys()]
  return { tree: await store.write(files), conflicts, clashes: Object.fromEntries(clashes) }
}

async function mergeFile(store: Store, old?: FileEntry, mine?: FileEntry, theirs?: FileEntry): Promise<Merged> {
  if (!mine) return { clash: 'this step deletes it, and the other side changed it' }
  if (!theirs) return { clash: 'this step changes it, and the other side deleted it' }
  if (isLink(mine) || isLink(theirs)) return { clash: 'both sides changed it, and at least one has it as a link' }
  const [mode, blob] = [modeOf, blobOf].map((partOf) => {
    const [was, ours, other] = [old && partOf(old), partOf(mine), partOf(theirs)]
    if (was === ours) return other
    return was === other || ours === other ? ours : undefined
  })
  if (!mode) return { clash: 'both sides wrote it, and only one made it executable' }
  if (blob) return { entry: `${mode} ${blob}`, isClean: true }
  const cwd = mkdtempSync(join(store.folder, 'merge-'))
  try {
    for (const [name, entry] of Object.entries({ accepted: theirs, base: old, step: mine })) {
      writeFileSync(join(cwd, name), entry ? await store.read(entry) : '')
    }
    const { code, stdout } = await tryGit(['merge-file', '-p', 'accepted', 'base', 'step'], store.options({ cwd }))
    // The code counts conflicts; past 127 it means a binary file.
    if (code > 127) return { clash: 'both sides changed it, and it is binary' }
    return { entry: await store.add(stdout, mode), isClean: code === 0 }
  } finally {
    removePath(cwd)
  }
}
