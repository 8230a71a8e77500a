import { posix } from 'node:path'
import type { Step } from '../chain/chain.js'
import { changedPaths, type Entry, type Files, filterFiles, isLink, layOver, takeFrom } from '../store/files.js'
import { isWithin, parentsOf } from '../support/paths.js'
import type { Grader, KeptStep } from './assignment.js'
import { pathTest } from './ids.js'

/** A snapshot, made into the trees that checks run on. */
export interface Layout {
  /** As the agent left it, for `always`. */
  left: Files
  /** With the frozen test surface, for `setup`. */
  source: Files
  /** With the sealed files too, for the checks. */
  graded: Files
  /** The sealed files alone. */
  sealed: Files
}

/** The steps whose checks are in force, in the plan's order. */
export function stepsInForce(grader: Grader, kept: KeptStep[], step?: Step): Step[] {
  const ids = new Set([...kept.map((entry) => entry.step), step?.id])
  return grader.chain.steps.filter(({ id }) => ids.has(id))
}

export function testFilesOf(step: Step): string[] {
  return step.checks.flatMap((check) => (check.kind === 'tests' ? check.files : []))
}

/** The tree that the frozen surface comes from: the start tree, with what has been adopted since. */
export async function frozenTree({ host, start }: Grader, kept: KeptStep[]): Promise<Files> {
  let frozen = await host.store.files(start.tree)
  for (const { tree, verdict } of kept) {
    if (verdict.adopted.length > 0) frozen = takeFrom(frozen, await host.store.files(tree), verdict.adopted)
  }
  return frozen
}

export async function layOut(grader: Grader, snapshot: Files, frozen: Files, steps: Step[]): Promise<Layout> {
  const sealed = sealedFiles(grader, steps)
  const left = await withoutStrayLinks(grader, snapshot, sealed)
  const source = await grader.surface.freeze(left, await withoutStrayLinks(grader, frozen, sealed))
  const deleted = new Set(steps.flatMap(({ surface }) => surface?.deleted ?? []))
  return {
    left,
    source,
    sealed,
    graded: layOver(
      filterFiles(source, (path) => !deleted.has(path)),
      sealed,
    ),
  }
}

function sealedFiles({ sealed }: Grader, steps: Step[]): Files {
  const laid = new Map<string, { entry: Entry; step: Step }>()
  for (const step of steps) {
    // A retired test may no longer compile, and would take its whole package down with it.
    const named = steps.filter(({ id }) => !step.replaces.steps.includes(id)).flatMap(testFilesOf)
    const isReplaced = pathTest([...step.replaces.patterns, ...(step.surface?.deleted ?? [])])
    for (const [path, from] of laid) {
      const isRetired = step.replaces.steps.includes(from.step.id) && testFilesOf(from.step).includes(path)
      if (isReplaced(path) || (isRetired && !named.includes(path))) laid.delete(path)
    }
    for (const { from, to } of step.files) {
      const entry = sealed.get(from)
      if (entry) laid.set(to, { entry, step })
    }
  }
  return new Map([...laid].map(([path, { entry }]) => [path, entry]))
}

/** Drops the agent's links that lead out of the tree or to a sealed file: neither would work on the branch. */
async function withoutStrayLinks({ host, start }: Grader, files: Files, sealed: Files): Promise<Files> {
  const original = await host.store.files(start.tree)
  const links = new Map<string, string>()
  const isNewLink = (path: string) => isLink(files.get(path) ?? '')
  const added = changedPaths(original, files).filter(isNewLink)
  if (added.length === 0) return files
  for (const [path, entry] of files) if (isLink(entry)) links.set(path, (await host.store.read(entry)).toString())
  const leadsAstray = (path: string) => {
    const target = resolveLink(path, links)
    if (target === undefined) return true
    const isOwn = files.has(target) || [...files.keys()].some((file) => isWithin(file, target))
    return sealed.has(target) || (!isOwn && [...sealed.keys()].flatMap(parentsOf).includes(target))
  }
  const stray = new Set(added.filter(leadsAstray))
  return filterFiles(files, (path) => !stray.has(path))
}

/** Where a path leads in a tree with these links, or undefined if it leaves the tree or loops. */
function resolveLink(path: string, links: Map<string, string>): string | undefined {
  const pending = path.split('/')
  let at = '.'
  for (let hops = 0; pending.length > 0; ) {
    const next = posix.join(at, pending.shift() ?? '')
    const target = links.get(next)
    if (isWithin(next, '..') || target?.startsWith('/') || hops > 40) return undefined
    if (target === undefined) at = next
    else {
      pending.unshift(...target.split('/'))
      hops++
    }
  }
  return at
}
