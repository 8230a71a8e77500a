import { type Step, testFilesOf } from '../../plan/index.js'
import { type FileEntry, type Files, filterFiles, overlayFiles, takeFrom } from '../../store/index.js'
import { pathMatcher } from '../../test-environment/index.js'
import { type Grading, type GradingContext, stepsInForce } from '../context.js'
import { isEnvironmentFile } from './environment-surface.js'
import { withoutStrayLinks } from './stray-links.js'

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
  const forSetup = await surface.freeze(asLeft, await withoutStrayLinks(context, current, sealed))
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
    if (verdict.adopted.length > 0) frozen = takeFrom(frozen, await runtime.store.files(tree), verdict.adopted)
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
