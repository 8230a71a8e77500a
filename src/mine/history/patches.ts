import { applyPatch, structuredPatch } from 'diff'
import { changedPaths, type Files, modeOf, takeFrom } from '../../store/files.js'
import { gitBytes } from '../../store/git.js'
import type { Store } from '../../store/store.js'
import type { Trees } from './trees.js'

export interface Patched {
  files: Files
  /** Whether every hunk found its place. */
  isClean: boolean
}

/** Makes the change between two trees in a third, as far as it fits there. */
export async function carryOver(
  trees: Trees,
  from: Files,
  to: Files,
  onto: Files,
  counts: (path: string) => boolean,
): Promise<Patched> {
  const paths = changedPaths(from, to).filter((path) => counts(path) && onto.get(path) !== to.get(path))
  const taken = new Map(to)
  let isClean = true
  const fitting = await Promise.all(
    paths.map(async (path) => {
      const [before, after, target] = [from, to, onto].map((files) => files.get(path))
      if (target === before) return path
      if (!before || !after || !target) {
        isClean = false
        return []
      }
      const [old = '', wanted = '', current = ''] = await Promise.all(
        [before, after, target].map(async (entry) => (await trees.bytes(entry)).toString('latin1')),
      )
      const patched = patchText(old, wanted, current)
      isClean &&= patched.isClean
      if (patched.text === current) return []
      taken.set(path, await trees.store.add(Buffer.from(patched.text, 'latin1'), modeOf(target)))
      return path
    }),
  )
  return { files: takeFrom(onto, taken, fitting.flat()), isClean }
}

function patchText(old: string, wanted: string, current: string): { text: string; isClean: boolean } {
  const patch = structuredPatch('', '', old, wanted, '', '', { context: 2, maxEditLength: 3000 })
  let [text, isClean] = [current, patch !== undefined]
  // From the end, so that the hunks still to come keep their line numbers.
  for (const hunk of patch?.hunks.toReversed() ?? []) {
    const result = patch && applyPatch(text, { ...patch, hunks: [hunk] })
    if (typeof result === 'string') text = result
    else isClean = false
  }
  return { text, isClean }
}

/** The lines that one text has and another lacks, wherever they stand and however they are indented. */
export function linesOnlyIn(text: string, other: string): string[] {
  const known = new Set(other.split('\n').map((line) => line.trim()))
  return text.split('\n').filter((line) => line.trim() && !known.has(line.trim()))
}

/** A patch that `git apply` takes, modes and binary files included. */
export async function patchBetween(store: Store, from: Files, to: Files): Promise<Buffer> {
  const trees = await Promise.all([from, to].map((files) => store.write(files)))
  return gitBytes(
    ['diff-tree', '-r', '-p', '--binary', '--no-renames', '--no-ext-diff', '--no-textconv', ...trees],
    store.options(),
  )
}
