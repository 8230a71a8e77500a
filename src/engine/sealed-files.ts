import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Plan } from '../plan/index.js'
import { changedPaths, type Store, type TreeId, takeFrom } from '../store/index.js'
import { hashOf, listFolder, parentsOf } from '../support/index.js'

/** As much of a project as the engine needs. */
export interface PlannedProject {
  root: string
  plan: Plan
  /** Untracked files and folders that are brought into every tree. */
  copies: string[]
  /** Whether a path of the checkout is kept from the agent. */
  isSealed(path: string): boolean
}

/** Work may have put a file where a sealed one belongs. The branch keeps the sealed one. */
export async function withoutSealedPaths(
  project: PlannedProject,
  store: Store,
  base: TreeId,
  tree: TreeId,
): Promise<TreeId> {
  const [before, after] = await Promise.all([store.files(base), store.files(tree)])
  const folders = new Set(project.plan.sealed.flatMap(parentsOf))
  const isInTheWay = (path: string) =>
    [...parentsOf(path), path].some(project.isSealed) || (folders.has(path) && after.has(path))
  const paths = changedPaths(before, after).filter(isInTheWay)
  return paths.length === 0 ? tree : store.write(takeFrom(after, before, paths))
}

// What editors and test runners leave beside a file is no change to a check.
const clutter = /\/(__pycache__|\.pytest_cache)\/|\/\.DS_Store$|\.sw[a-p]$|~$/

/** Changes when the plan or a sealed file does, or a file is added to the checks folder. */
export function hashSealedFiles({ root, plan }: PlannedProject): string {
  const folder = resolve(root, plan.chain.settings.checks)
  const inFolder = listFolder(folder).length > 0 ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : []
  const sealed = plan.sealed.map((path) => resolve(root, path))
  const paths = [plan.path, ...sealed, ...inFolder.map((path) => join(folder, path))]
  return hashContents(paths.filter((path) => !clutter.test(path)))
}

/** Folders, and files of more than `largest` bytes, are not looked at. */
export function hashContents(paths: string[], largest = Number.POSITIVE_INFINITY): string {
  const isSmallFile = (path: string) => {
    const stats = statSync(path, { throwIfNoEntry: false })
    return stats?.isFile() && stats.size <= largest
  }
  const files = [...new Set(paths)].filter(isSmallFile).sort()
  return hashOf(files.map((path) => [path, hashOf(readFileSync(path, 'latin1'))]))
}
