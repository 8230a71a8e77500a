import { posix } from 'node:path'
import {
  changedPaths,
  type Files,
  findRenames,
  foldersOf,
  isLink,
  modeOf,
  overlayFiles,
  type Rename,
  type TreeId,
} from '../../store/index.js'
import { languageOf, parentsOf } from '../../support/index.js'
import type { Grading, GradingContext, KeptStep } from '../context.js'
import { followRenames, moduleNameOf } from '../imports/follow-renames.js'

/** A context, with the steps that are kept and the renames of the one being graded, where there are such. */
type RenamingContext = GradingContext & { kept?: KeptStep[]; ownRenames?: Rename[] }

/** The modules of the product that a step has renamed, as git sees it, and the folders that have gone with them. */
export async function findRenamedModules(grading: Grading, tree: TreeId): Promise<Rename[]> {
  const { runtime, surface, base, step } = grading
  if (grading.hiddenTestsOnly || step.ledger) return []
  const [before, after] = await Promise.all([runtime.store.files(base), runtime.store.files(tree)])
  const isModule = (path: string) => languageOf(path) !== undefined && !surface.has(path)
  if (!changedPaths(before, after).some((path) => !after.has(path) && isModule(path))) return []
  const renamed = await findRenames(runtime.store, base, tree)
  // A module that becomes a package keeps its name, whichever part of it git finds most like the old file.
  const added = changedPaths(before, after).filter((path) => !before.has(path) && isModule(path))
  const findSuccessor = (from: string, to: string) =>
    [to, ...added].find((path) => moduleNameOf(path) === moduleNameOf(from) && languageOf(path) === languageOf(from)) ??
    to
  const files = renamed
    .map(({ from, to }) => ({ from, to: findSuccessor(from, to) }))
    // Git pairs empty files at random, and a package is known by its folder.
    .filter(({ from, to }) => isModule(from) && isModule(to) && !from.endsWith('__init__.py'))
  const remaining = foldersOf([...after.keys()].filter(isModule))
  const folders = new Map<string, string>()
  for (const { from, to } of files) {
    const targets = parentsOf(to).sort((a, b) => b.length - a.length)
    for (const [up, folder] of parentsOf(from)
      .sort((a, b) => b.length - a.length)
      .entries()) {
      const target = targets[up]
      if (target && !remaining.has(folder) && !folders.has(folder)) folders.set(folder, target)
      if (posix.basename(folder) !== posix.basename(target ?? '')) break
    }
  }
  return [...files, ...[...folders].map(([from, to]) => ({ from, to }))]
}

/** The renames that hold in a snapshot: those whose old module it does not have. */
export function renamesIn({ kept = [], ownRenames = [], surface }: RenamingContext, snapshot: Files): Rename[] {
  const renames = [...kept.flatMap(({ verdict }) => verdict.renames ?? []), ...ownRenames]
  if (renames.length === 0) return []
  const folders = foldersOf([...snapshot.keys()].filter((path) => languageOf(path) && !surface.has(path)))
  return renames.filter(({ from }) => !snapshot.has(from) && !folders.has(from))
}

/**
 * `files` with the imports of its older tests following the modules that have been renamed since. A test that is just as
 * `snapshot` has it stays so: the branch will have that text.
 */
export async function withRenamesFollowed(context: RenamingContext, files: Files, snapshot: Files): Promise<Files> {
  const renames = renamesIn(context, snapshot)
  if (renames.length === 0) return files
  const { store } = context.runtime
  const followed = new Map<string, string>()
  for (const path of changedPaths(snapshot, files)) {
    const entry = files.get(path)
    if (!entry || isLink(entry) || !context.surface.has(path) || !languageOf(path)) continue
    const text = (await store.read(entry)).toString()
    const now = snapshot.get(path)
    const rewritten = followRenames(path, text, renames, { current: now && (await store.read(now)).toString() })
    if (rewritten !== text) followed.set(path, await store.add(rewritten, modeOf(entry)))
  }
  return overlayFiles(files, followed)
}
