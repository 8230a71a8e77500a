import { diffArrays } from 'diff'
import { changedPaths, type FileEntry, type Files, gitBytes, modeOf, type Store, takeFrom } from '../../store/index.js'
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
      return { path, ...(await patchFile(trees, before, after, target)) }
    }),
  )
  const changed = patched.filter(({ path, entry }) => entry !== onto.get(path)).map(({ path }) => path)
  const entries = new Map(patched.flatMap(({ path, entry }) => (entry ? [[path, entry]] : [])))
  return { files: takeFrom(onto, entries, changed), isClean: patched.every(({ isClean }) => isClean) }
}

/** The same commits are taken out of the same files at step after step. */
const patchedFiles = new WeakMap<HistoryTrees, Map<string, { entry: FileEntry; isClean: boolean }>>()

async function patchFile(trees: HistoryTrees, before: FileEntry, after: FileEntry, target: FileEntry) {
  const known = patchedFiles.get(trees) ?? new Map<string, { entry: FileEntry; isClean: boolean }>()
  patchedFiles.set(trees, known)
  const key = before + after + target
  const found = known.get(key)
  if (found) return found
  // Latin-1 maps each byte to one character, so a file in any encoding comes back unchanged.
  const [old = '', wanted = '', current = ''] = await Promise.all(
    [before, after, target].map(async (entry) => (await trees.bytes(entry)).toString('latin1')),
  )
  const { text, isClean } = patchText(old, wanted, current)
  const entry = text === current ? target : await trees.add(Buffer.from(text, 'latin1'), modeOf(target))
  known.set(key, { entry, isClean })
  return { entry, isClean }
}

/** How many lines before and after a change must be found with it. Fewer will do if they still match in one place only. */
const contexts = [
  [3, 3],
  [1, 1],
  [3, 0],
  [0, 3],
  [1, 0],
  [0, 1],
  [0, 0],
] as const

/** Makes the change from `old` to `wanted` in `current`. A hunk that fits nowhere, or in several places, is left out. */
export function patchText(old: string, wanted: string, current: string): { text: string; isClean: boolean } {
  // A mark at each end lets a change be found by its distance from there.
  const [from = [], to = [], lines = []] = [old, wanted, current].map((text) => [
    '\0start',
    ...text.split('\n'),
    '\0end',
  ])
  const parts = diffArrays(from, to, { maxEditLength: 3000 })
  const changes: { at: number; removed: number; added: string[] }[] = []
  let at = 0
  for (const { added, removed, value } of parts ?? []) {
    const last = changes.at(-1)
    if ((added || removed) && !(last && last.at + last.removed === at)) changes.push({ at, removed: 0, added: [] })
    const change = changes.at(-1)
    if (change && added) change.added = value
    else at += value.length
    if (change && removed) change.removed = value.length
  }
  const placed = changes.flatMap((change) => {
    for (const [before, after] of contexts) {
      const start = Math.max(0, change.at - before)
      const places = placesOf(from.slice(start, change.at + change.removed + after), lines)
      if (places.length === 1) return { ...change, at: (places[0] ?? 0) + change.at - start }
    }
    return []
  })
  for (const change of placed.sort((a, b) => b.at - a.at)) lines.splice(change.at, change.removed, ...change.added)
  return { text: lines.slice(1, -1).join('\n'), isClean: parts !== undefined && placed.length === changes.length }
}

function placesOf(sought: string[], lines: string[]): number[] {
  if (!sought.some((line) => /\w/.test(line))) return []
  return [...lines.keys()].filter((at) => sought.every((line, offset) => lines[at + offset] === line))
}

/** The lines that one text has and another lacks, wherever they stand and however they are indented. */
export function linesOnlyIn(text: string, other: string): string[] {
  const known = new Set(other.split('\n').map((line) => line.trim()))
  return text.split('\n').filter((line) => line.trim() && !known.has(line.trim()))
}

/** A patch that `git apply` takes, modes and binary files included. */
export async function makePatch(store: Store, from: Files, to: Files): Promise<Buffer> {
  const trees = await Promise.all([from, to].map((files) => store.write(files)))
  return gitBytes(
    ['diff-tree', '-r', '-p', '--binary', '--no-renames', '--no-ext-diff', '--no-textconv', ...trees],
    store.options(),
  )
}
