import { type BigIntStats, lstatSync } from 'node:fs'
import { join } from 'node:path'
import { isRealFolder, listFolder, parentsOf, readPlainFile } from '../../support/index.js'
import { foldersOf } from '../git/files.js'
import { splitNul, tryGit } from '../git/git.js'
import { isRepository, isWorktreeOrClone, listUntracked } from '../git/repository.js'
import type { Store } from '../git/store.js'
import { isSecretFile } from '../secrets/secret-files.js'
import { createRuleFinder, type RuleFinder, readOuterIgnores } from './ignores.js'
import type { IsLeftOut } from './start.js'
import { createToolPathTest } from './tool-paths.js'
import { visitFolder } from './walk.js'

export interface WorkRules {
  /** Files that no ignore rule can take out. */
  tracked: ReadonlySet<string>
  /** The ignore rules from outside the tree. */
  outer: string
  /** Files and folders that are never work. */
  copies?: string[]
  /** Why an untracked file is not work although no rule ignores it. */
  findExclusionReason?(path: string, stats: BigIntStats): string | undefined
}

/** A file that is in the folder and not in its snapshot. */
export interface ExcludedFile {
  path: string
  /** Completes a sentence that begins with the path. */
  reason: string
  stats: BigIntStats
}

export interface WorkListing {
  work: Map<string, BigIntStats>
  excluded: ExcludedFile[]
  /** Folders of installed dependencies, and tools' caches. */
  toolFolders: string[]
}

/** Sorts a folder's files as `git add -A` would there, under its `.gitignore` files as they stand. */
export async function listWork(store: Store, folder: string, rules: WorkRules): Promise<WorkListing> {
  const { tracked, outer, findExclusionReason } = rules
  const [trackedFolders, copies] = [foldersOf(tracked), new Set(rules.copies)]
  const ruleFor = readIgnoreRules(folder, outer)
  const isToolPath = createToolPathTest(folder)
  const listing: WorkListing = { work: new Map(), excluded: [], toolFolders: [] }
  /** Paths that `git add` cannot bring in, and why. */
  const blocked = new Map<string, string>()
  const blockReasonOf = (path: string) => blocked.get(path) ?? blocked.get(parentsOf(path).at(-1) ?? '')
  const visit = (path: string, stats: BigIntStats) => {
    if (/(^|\/)\.git$/i.test(path)) return false
    const isFolder = stats.isDirectory()
    const isKnown = isFolder ? trackedFolders.has(path) : tracked.has(path)
    if (!isKnown && isToolPath(path, isFolder)) {
      listing.toolFolders.push(path)
      return false
    }
    const blockReason = copies.has(path)
      ? 'is among the files that are copied in, and never committed'
      : blockReasonOf(path)
    if (blockReason) blocked.set(path, blockReason)
    else if (isFolder && !isKnown && isWorktreeOrClone(join(folder, path)))
      blocked.set(path, `lies in ${path}, which is a git worktree or clone`)
    if (!stats.isFile() && !stats.isSymbolicLink()) return isFolder
    const reason = blockReason ?? (isKnown ? undefined : (ruleFor(path) ?? findExclusionReason?.(path, stats)))
    if (reason) listing.excluded.push({ path, reason, stats })
    else listing.work.set(path, stats)
    return false
  }
  visitFolder(folder, visit, (path) => Boolean(blockReasonOf(path) ?? ruleFor(path)))

  const mayBeForced = listing.excluded.some(({ path }) => !blocked.has(path))
  const added = mayBeForced ? await listIndexed(store, folder) : new Set()
  const isForced = ({ path }: ExcludedFile) => added.has(path) && !blocked.has(path) && !isSecretFile(folder, path)
  for (const { path, stats } of listing.excluded.filter(isForced)) listing.work.set(path, stats)
  return { ...listing, excluded: listing.excluded.filter(({ path }) => !listing.work.has(path)) }
}

/** Says which rule ignores a path, reading each `.gitignore` of the folder when it is first needed. */
export function readIgnoreRules(folder: string, outer: string): RuleFinder {
  return createRuleFinder((inner) => readPlainFile(join(folder, inner, '.gitignore')), outer)
}

/** What `git add` has put in a folder's index. It is read under the store's settings, so nothing of the agent's runs. */
async function listIndexed(store: Store, folder: string): Promise<Set<string>> {
  const env = { GIT_INDEX_FILE: join(folder, '.git/index') }
  const hasIndex =
    isRealFolder(join(folder, '.git')) && lstatSync(env.GIT_INDEX_FILE, { throwIfNoEntry: false })?.isFile()
  if (!hasIndex) return new Set()
  return new Set(splitNul((await tryGit(['ls-files', '-z'], store.options({ env }))).stdout.toString()))
}

/** The files of the user's checkout that are ignored, or lie in a nested repository. It changes nothing there. */
export async function listExcludedFiles(root: string, isLeftOut: IsLeftOut): Promise<ExcludedFile[]> {
  const [outer, untracked] = await Promise.all([readOuterIgnores(root), listUntracked(root)])
  const ruleFor = readIgnoreRules(root, outer)
  const isToolPath = createToolPathTest(root)
  const listWithin = (path: string, nested?: string): ExcludedFile[] => {
    const stats = lstatSync(join(root, path), { bigint: true, throwIfNoEntry: false })
    if (!stats || isLeftOut(path) || path.endsWith('/.git') || isToolPath(path, stats.isDirectory())) return []
    if (!stats.isDirectory()) {
      const reason = nested ?? ruleFor(path)
      return reason && (stats.isFile() || stats.isSymbolicLink()) ? [{ path, reason, stats }] : []
    }
    const inner =
      nested ?? (isRepository(join(root, path)) ? `lies in ${path}, which is a git repository of its own` : undefined)
    return listFolder(join(root, path)).flatMap((name) => listWithin(`${path}/${name}`, inner))
  }
  return untracked.flatMap((path) => listWithin(path))
}
