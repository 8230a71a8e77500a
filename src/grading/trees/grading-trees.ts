import type { Chain, Step } from '../../plan/index.js'
import {
  type FileEntry,
  type Files,
  filterFiles,
  overlayFiles,
  type StartResults,
  takeFrom,
} from '../../store/index.js'
import { pathMatcher } from '../../test-environment/index.js'
import type { GradeRequest, GradingContext, KeptStep } from '../context.js'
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

/** The steps whose checks are in force, in the plan's order. */
export function stepsInForce(grader: GradingContext, kept: KeptStep[], step?: Step): Step[] {
  const ids = new Set([...kept.map((entry) => entry.step), step?.id])
  return grader.chain.steps.filter(({ id }) => ids.has(id))
}

export function testFilesOf(step: Step): string[] {
  return step.checks.flatMap((check) => (check.kind === 'tests' ? check.files : []))
}

/** Whether a step's checks run on other files than those of the step before it, given the same snapshot. */
export function changesTrees({ files, surface, replaces }: Step): boolean {
  return files.length + replaces.steps.length + replaces.patterns.length > 0 || surface !== undefined
}

export function checkCommandsOf({ steps }: Chain): string[] {
  return steps
    .flatMap(({ checks }) => checks)
    .flatMap((check) =>
      check.kind === 'command' ? check.command : check.kind === 'baseline' ? (check.recording?.commands ?? []) : [],
    )
}

/** The tree that the frozen surface comes from: the start tree, with what has been adopted since. */
export async function readFrozenTree({ runtime: host, start }: GradingContext, kept: KeptStep[]): Promise<Files> {
  let frozen = await host.store.files(start.tree)
  for (const { tree, verdict } of kept) {
    if (verdict.adopted.length > 0) frozen = takeFrom(frozen, await host.store.files(tree), verdict.adopted)
  }
  return frozen
}

export interface TreeLayers {
  snapshot: Files
  frozen: Files
  /** The steps whose sealed files are laid, over the committed versions that the suite holds on to. */
  steps: Step[]
  extraSealed: StartResults['held']
}

/** The layers of the tree that a step starts from, under the checks of the steps before it. */
export async function readBaseLayers(
  grader: GradingContext,
  { base, kept, startResults: survey }: GradeRequest,
): Promise<TreeLayers> {
  const [snapshot, frozen] = await Promise.all([grader.runtime.store.files(base), readFrozenTree(grader, kept)])
  return { snapshot, frozen, steps: stepsInForce(grader, kept), extraSealed: survey.held }
}

export async function composeTrees(
  grader: GradingContext,
  { snapshot, frozen, steps, extraSealed: held }: TreeLayers,
): Promise<GradingTrees> {
  const all = sealedFilesInForce(grader, steps, held)
  // A step's own version of a file that `setup` reads, or that the agent shares, is frozen rather than laid.
  const versioned = new Set(steps.flatMap(({ surface, files }) => (surface ? files.map(({ to }) => to) : [])))
  const isShared = (path: string) => versioned.has(path) && (grader.surface.isMixed(path) || isEnvironmentFile(path))
  const sealed = filterFiles(all, (path) => !isShared(path))
  const deleted = new Set(steps.flatMap(({ surface }) => surface?.deleted ?? []))
  const current = overlayFiles(
    filterFiles(frozen, (path) => !deleted.has(path)),
    filterFiles(all, isShared),
  )
  const left = await withoutStrayLinks(grader, snapshot, sealed)
  const source = await grader.surface.freeze(left, await withoutStrayLinks(grader, current, sealed))
  const isGone = (path: string) => deleted.has(path) && !all.has(path) && !grader.surface.isMixed(path)
  return {
    asLeft: left,
    forSetup: source,
    sealed,
    graded: overlayFiles(
      filterFiles(source, (path) => !isGone(path)),
      sealed,
    ),
  }
}

export function sealedFilesInForce(
  { sealed }: Pick<GradingContext, 'sealed'>,
  steps: Step[],
  held: TreeLayers['extraSealed'],
): Files {
  const laid = new Map<string, { entry: FileEntry; step?: Step }>(
    Object.entries(held).map(([path, entry]) => [path, { entry }]),
  )
  for (const step of steps) {
    // A retired test may no longer compile, and would take its whole package down with it.
    const named = steps.filter(({ id }) => !step.replaces.steps.includes(id)).flatMap(testFilesOf)
    const isReplaced = pathMatcher(step.replaces.patterns)
    for (const path of step.surface?.deleted ?? []) laid.delete(path)
    for (const [path, from] of laid) {
      const isRetired = from.step && step.replaces.steps.includes(from.step.id) && testFilesOf(from.step).includes(path)
      if (isReplaced(path) || (isRetired && !named.includes(path))) laid.delete(path)
    }
    for (const { from, to } of step.files) {
      const entry = sealed.get(from)
      if (entry) laid.set(to, { entry, step })
    }
  }
  return new Map([...laid].map(([path, { entry }]) => [path, entry]))
}
