import { changedPaths, type Files, gitBytes, type Store, takeFrom } from '../../store/index.js'
import type { HistoryTrees } from './trees.js'

export interface PatchedTree {
  files: Files
  /** Whether every hunk found its place. */
  isClean: boolean
}

/** Makes the change between two trees in a third, as far as it fits there. */
export async function applyChange(
  trees: HistoryTrees,
  from: Files,
  to: Files,
  onto: Files,
  isIncluded: (path: string) => boolean,
): Promise<PatchedTree> {
  const paths = changedPaths(from, to).filter((path) => isIncluded(path) && onto.get(path) !== to.get(path))
  const patched = await Promise.all(
    paths.map(async (path) => {
      const [before, after, target] = [from, to, onto].map((files) => files.get(path))
      if (target === before) return { path, entry: after, isClean: true }
      if (!before || !after || !target) return { path, entry: target, isClean: false }
      return { path, ...(await trees.patchFile(before, after, target)) }
    }),
  )
  const changed = patched.filter(({ path, entry }) => entry !== onto.get(path)).map(({ path }) => path)
  const entries = new Map(patched.flatMap(({ path, entry }) => (entry ? [[path, entry]] : [])))
  return { files: takeFrom(onto, entries, changed), isClean: patched.every(({ isClean }) => isClean) }
}

/** The lines that one text has and another lacks, wherever they stand and however they are indented. */
export function linesOnlyIn(text: string, other: string): string[] {
  const known = new Set(other.split('\n').map((line) => line.trim()))
  return text.split('\n').filter((line) => line.trim() && !known.has(line.trim()))
}

/** A patch that `git apply` takes, modes and binary files included. */
export async function makePatch(store: Store, from: Files, to: Files): Promise<Buffer> {
  const trees = await Promise.all([from, to].map((files) => store.write(files)))
  const flags = ['-r', '-p', '--binary', '--no-renames', '--no-ext-diff', '--no-textconv']
  return gitBytes(['diff-tree', ...flags, ...trees], store.options())
}
