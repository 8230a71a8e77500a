import { posix } from 'node:path'
import { type Step, testFilesOf } from '../../plan/index.js'
import {
  changedPaths,
  type FileEntry,
  type Files,
  filterFiles,
  isLink,
  overlayFiles,
  takeFrom,
} from '../../store/index.js'
import { isWithin, parentsOf } from '../../support/index.js'
import { firstLimitMs, PreparedTree, pathMatcher, prepareTree } from '../../test-environment/index.js'
import { type Grading, type GradingContext, stepsInForce } from '../context.js'
import { isEnvironmentFile } from './environment-surface.js'
import { withRenamesFollowed } from './renamed-modules.js'

/** A snapshot, made into the trees that checks run on. */
export interface GradingTrees {
  /** As the agent left it, for `always`. */
  asLeft: Files
  /** With the frozen test surface, for `setup`. */
  forSetup: Files
  /** With the sealed files too, for the checks. */
  graded: Files
  /** The sealed files alone. */
  sealed: Files
}

/** What those trees are made from. By default, the start tree and nothing else. */
export interface TreeLayers {
  snapshot?: Files
  /** The tree that the test surface is taken from. */
  frozen?: Files
  /** The steps whose sealed files are laid over it. */
  steps?: Step[]
  /** Sealed files that lie under those, such as the committed versions that the suite still runs. */
  extraSealed?: Record<string, FileEntry>
}

export async function composeTrees(context: GradingContext, layers: TreeLayers = {}): Promise<GradingTrees> {
  const { surface, startFiles } = context
  const { snapshot = startFiles, frozen = snapshot, steps = [], extraSealed = {} } = layers
  const inForce = sealedFilesInForce(context, steps, extraSealed)
  // A step's own version of a file that `setup` reads, or that the agent shares, is frozen rather than laid over.
  const versioned = new Set(steps.flatMap((step) => (step.surface ? step.files.map(({ to }) => to) : [])))
  const isShared = (path: string) => versioned.has(path) && (surface.isMixed(path) || isEnvironmentFile(path))
  const sealed = filterFiles(inForce, (path) => !isShared(path))
  const deleted = new Set(steps.flatMap((step) => step.surface?.deleted ?? []))
  const current = overlayFiles(takeFrom(frozen, new Map(), deleted), filterFiles(inForce, isShared))
  const asLeft = await withoutStrayLinks(context, snapshot, sealed)
  const withFrozenTests = await surface.freeze(asLeft, await withoutStrayLinks(context, current, sealed))
  const forSetup = await withRenamesFollowed(context, withFrozenTests, asLeft)
  const gone = [...deleted].filter((path) => !inForce.has(path) && !surface.isMixed(path))
  return { asLeft, forSetup, sealed, graded: overlayFiles(takeFrom(forSetup, new Map(), gone), sealed) }
}

/** The sealed files of these steps, by the paths at which they are graded. Each step may replace an earlier one's. */
export function sealedFilesInForce(
  { sealed }: Pick<GradingContext, 'sealed'>,
  steps: Step[],
  extraSealed: Record<string, FileEntry>,
): Files {
  const inForce = new Map<string, { entry: FileEntry; step?: Step }>(
    Object.entries(extraSealed).map(([path, entry]) => [path, { entry }]),
  )
  for (const step of steps) {
    // A retired test may no longer compile, and would take its whole package down with it.
    const named = steps.filter(({ id }) => !step.replaces.steps.includes(id)).flatMap(testFilesOf)
    const isReplaced = pathMatcher(step.replaces.patterns)
    for (const path of step.surface?.deleted ?? []) inForce.delete(path)
    for (const [path, from] of inForce) {
      const isRetired = from.step && step.replaces.steps.includes(from.step.id) && testFilesOf(from.step).includes(path)
      if (isReplaced(path) || (isRetired && !named.includes(path))) inForce.delete(path)
    }
    for (const { from, to } of step.files) {
      const entry = sealed.get(from)
      if (entry) inForce.set(to, { entry, step })
    }
  }
  return new Map([...inForce].map(([path, { entry }]) => [path, entry]))
}

/** The tree that the frozen surface comes from: the start tree, with what has been adopted since. */
export async function readFrozenTree({ runtime, startFiles, kept }: Grading): Promise<Files> {
  let frozen = startFiles
  for (const { tree, verdict } of kept) {
    const { adopted, adoptedFrom = tree } = verdict
    if (adopted.length > 0) frozen = takeFrom(frozen, await runtime.store.files(adoptedFrom), adopted)
  }
  return frozen
}

/** The layers of the tree that a step starts from, under the checks of the steps before it. */
export async function readBaseLayers(grading: Grading): Promise<TreeLayers> {
  const [snapshot, frozen] = await Promise.all([grading.runtime.store.files(grading.base), readFrozenTree(grading)])
  return { snapshot, frozen, steps: stepsInForce(grading), extraSealed: grading.startResults.held }
}

/** Whether a step's checks run on other files than those of the step before it, given the same snapshot. */
export function changesTrees({ files, surface, replaces }: Step): boolean {
  return files.length + replaces.steps.length + replaces.patterns.length > 0 || surface !== undefined
}

interface CheckTreeOptions {
  /** A quick run only informs, so it does not wait long for a hang. */
  isQuick?: boolean
  afterBuild?: Files
}

/** The trees that `always` needs. */
export type AlwaysTrees = Pick<GradingTrees, 'asLeft' | 'forSetup'>

/** The time limit of one check: the plan's, or one that leaves room for ten times what the start tree took. */
export function checkTimeLimit(context: GradingContext, slowestMs = context.startResults?.slowestMs): number {
  const least = Math.min(120_000, Math.max(context.roundLimitMs, 20_000))
  return context.settings.checkTimeoutMs ?? (slowestMs === undefined ? firstLimitMs : Math.max(least, 10 * slowestMs))
}

/** The tree for the sealed checks and the suite, in which nothing may write to a test. */
export function prepareForChecks(
  context: GradingContext,
  { graded, forSetup, sealed }: GradingTrees,
  { isQuick, afterBuild }: CheckTreeOptions = {},
): Promise<PreparedTree> {
  const { startResults, surface, hiddenTestsOnly } = context
  const hasPassed = (path: string) => startResults !== undefined && Object.hasOwn(startResults.passed, path)
  // What the build or the suite rewrites on the start tree is their output. The first run watches all, to learn that.
  const rewritten = startResults ? startResults.rewritten : []
  const isData = (path: string) => !hiddenTestsOnly && rewritten?.includes(path) === false
  const isGuarded = (path: string) => surface.has(path) && (hasPassed(path) || isData(path))
  const quickLimitMs = isQuick && startResults ? Math.max(15_000, 3 * startResults.slowestMs) : Number.POSITIVE_INFINITY
  const limitMs = Math.min(checkTimeLimit(context), quickLimitMs)
  return prepareTree(context, graded, { sealed, forSetup, limitMs, isGuarded, startResults, afterBuild })
}

export async function prepareLayers(context: GradingContext, layers: TreeLayers, options?: CheckTreeOptions) {
  return prepareForChecks(context, await composeTrees(context, layers), options)
}

/** The tree for `always`, which has no sealed files and is only asked for exit codes. */
export async function prepareForAlways(context: GradingContext, { asLeft, forSetup }: AlwaysTrees, afterBuild?: Files) {
  return new PreparedTree(context, forSetup, asLeft, checkTimeLimit(context), { afterBuild })
}

/** Drops the agent's links that lead out of the tree or to a sealed file: neither would work on the branch. */
async function withoutStrayLinks({ runtime, startFiles }: GradingContext, files: Files, sealed: Files): Promise<Files> {
  const links = new Map<string, string>()
  const isNewLink = (path: string) => isLink(files.get(path) ?? '')
  const added = changedPaths(startFiles, files).filter(isNewLink)
  if (added.length === 0) return files
  for (const [path, entry] of files) if (isLink(entry)) links.set(path, (await runtime.store.read(entry)).toString())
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
