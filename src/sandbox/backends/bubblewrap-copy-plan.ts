import { lstatSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { listFolder, memoize, realPath, tryOrUndefined } from '../../support/index.js'
import type { OverlayMount } from '../sandbox.js'

export interface PlannedEntry {
  source: string
  stats: Stats
  /** Shown read-only, and not copied. */
  isBound: boolean
}

/** The entries of a layer's copy by their relative paths, each after its folder. */
export type CopyPlan = Map<string, PlannedEntry>

type Part = [name: string, entry: PlannedEntry]

const largeFile = 8 << 20
const largeProgram = 32 << 20
// A budget counts entries. So many bytes count as one more, and a mount as a hundred.
const budgets = { layer: 15_000, cache: 10_000, toolchain: 1000, bytes: 32 << 10, mount: 100 }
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
  const entriesOf = memoize((name: string): Part[] =>
    listFolder(join(top, name)).flatMap((entry): Part[] => {
      const inner = join(name, entry)
      const planned = mounted.has(join(path, inner)) ? undefined : entryAt(join(top, inner))
      return planned ? [[inner, planned]] : []
    }),
  )
  const listWithin = ([name, entry]: Part, budget: number): Part[] | undefined => {
    const all: Part[] = [[name, { ...entry }]]
    let left = budget
    for (const [inner, each] of all) {
      const entries = each.stats.isDirectory() ? entriesOf(inner) : []
      // An installed program, such as a browser, is only read.
      if (inner && entries.some(([, { stats }]) => stats.size > largeProgram && stats.mode & 0o100)) each.isBound = true
      else for (const found of entries) all.push(found)
      left -= costOf(each)
      if (left < 0 || all.length > budgets.cache) return undefined
    }
    return all
  }
  const split = ([name, entry]: Part, depth: number, budget: number): Part[] => {
    const whole = listWithin([name, entry], budget)
    if (whole) return whole
    const entries = entriesOf(name)
    if (depth >= splitting.depth || entries.length > splitting.entries) return [[name, { ...entry, isBound: true }]]
    return [[name, entry], ...entries.flatMap((inner) => split(inner, depth + 1, budget))]
  }
  const root = entryAt(top)
  if (!root) return new Map()
  const readOnly: Part[] = [['', { ...root, isBound: true }]]
  if (otherwise === 'read') {
    const parts = fitInLayer(budgets.toolchain, (budget) => split(['', root], 0, budget)) ?? readOnly
    return new Map(parts.filter(([name, { isBound }]) => name || isBound))
  }
  const small = new Map(
    fitInLayer(budgets.cache, (budget) => entriesOf('').flatMap((part) => listWithin(part, budget) ?? [])),
  )
  // A package manager must be able to add to its cache anywhere, and can fill it again. Checks see what it fetched.
  const fetched = listFolder(join(store, 'writes'))
  const shown = entriesOf('').filter(([name]) => !small.has(name) && (source || !(keep || fetched.includes(name))))
  const large = fitInLayer(budgets.toolchain, (budget) => shown.flatMap((part) => split(part, 1, budget)))
  return new Map(large || keep || fetched.length > 0 ? [...small, ...(large ?? [])] : readOnly)
}

const costOf = ({ isBound, stats }: PlannedEntry) => (isBound ? budgets.mount : 1 + stats.size / budgets.bytes)

/** Many parts that are each within budget could still fill the disk, so that shrinks until they fit together. */
function fitInLayer(budget: number, planWith: (budget: number) => Part[]): Part[] | undefined {
  if (budget < budgets.mount) return undefined
  const parts = planWith(budget)
  const cost = parts.reduce((sum, [, entry]) => sum + costOf(entry), 0)
  return cost <= budgets.layer ? parts : fitInLayer(budget / 2, planWith)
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
