import { lstatSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { listFolder, realPath, tryOrUndefined } from '../../support/index.js'
import type { OverlayMount } from '../sandbox.js'

export interface PlannedEntry {
  source: string
  stats: Stats
  /** Shown read-only, and not copied. */
  isBound: boolean
}

/** The entries of a layer's copy by their relative paths, each after its folder. */
export type CopyPlan = Map<string, PlannedEntry>

const largeFile = 8 << 20
const largeProgram = 32 << 20
// A budget counts entries. So many bytes count as one more, and a mount as a hundred.
const budgets = { cache: 10_000, toolchain: 1000, bytes: 32 << 10, mount: 100 }
const splitting = { depth: 2, entries: 64 }

export const statsOf = (path: string) => tryOrUndefined(() => lstatSync(path, { throwIfNoEntry: false }))

/** No command can set a file's time of change. */
export const stampOf = ({ ino, ctimeMs, size }: Stats) => `${ino} ${ctimeMs} ${size}`

/**
 * Chooses what to copy of the user's folder. A part that is over budget is copied in its upper levels, where locks and
 * new versions go, and is read-only below. `mounted` paths get mounts of their own, and may be secret.
 */
export function planCopy({ path, source, store, keep, otherwise }: OverlayMount, mounted: Set<string>): CopyPlan {
  const top = source ?? realPath(path)
  const isCache = otherwise === 'store'
  const entriesOf = (name: string): [string, PlannedEntry][] =>
    listFolder(join(top, name)).flatMap((entry) => {
      const inner = join(name, entry)
      const planned = mounted.has(join(path, inner)) ? undefined : entryAt(join(top, inner))
      return planned ? [[inner, planned]] : []
    })
  const listWithin = (name: string, entry: PlannedEntry): [string, PlannedEntry][] | undefined => {
    const all: [string, PlannedEntry][] = [[name, { ...entry }]]
    let left = isCache ? budgets.cache : budgets.toolchain
    for (const [inner, each] of all) {
      const entries = each.stats.isDirectory() ? entriesOf(inner) : []
      // An installed program, such as a browser, is only read.
      if (inner && entries.some(([, { stats }]) => stats.size > largeProgram && stats.mode & 0o100)) each.isBound = true
      else for (const found of entries) all.push(found)
      left -= each.isBound ? budgets.mount : 1 + each.stats.size / budgets.bytes
      if (left < 0 || all.length > budgets.cache) return undefined
    }
    return all
  }
  const choose = (name: string, entry: PlannedEntry, depth: number): [string, PlannedEntry][] => {
    const whole = isCache && depth === 0 ? undefined : listWithin(name, entry)
    if (whole) return whole
    // A package manager must be able to add to its cache anywhere, and can fill it again. Checks see what it fetched.
    if (isCache && depth === 1 && !source && (keep || statsOf(join(store, 'writes', name)))) return []
    const entries = entriesOf(name)
    const isSplit = (isCache && depth === 0) || (depth < splitting.depth && entries.length <= splitting.entries)
    if (!isSplit) return [[name, { ...entry, isBound: true }]]
    return [[name, entry], ...entries.flatMap(([inner, each]) => choose(inner, each, depth + 1))]
  }
  const root = entryAt(top)
  return new Map(root ? choose('', root, 0).filter(([name, { isBound }]) => name || isBound) : [])
}

/** Adds to a plan all that commands have written in a copy, which is all but what `isCopied`. */
export function planWrites(
  plan: CopyPlan,
  top: string,
  isCopied: (name: string, stats: Stats) => boolean,
  folder = '',
) {
  for (const name of listFolder(join(top, folder)).map((entry) => join(folder, entry))) {
    const entry = entryAt(join(top, name))
    if (!entry) continue
    if (!entry.stats.isDirectory()) {
      if (!isCopied(name, entry.stats)) plan.set(name, entry)
    } else if (!plan.get(name)?.isBound) {
      plan.set(name, entry)
      planWrites(plan, top, isCopied, name)
    }
  }
}

function entryAt(source: string): PlannedEntry | undefined {
  const stats = statsOf(source)
  if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) return undefined
  return { source, stats, isBound: stats.isFile() && stats.size > largeFile }
}
