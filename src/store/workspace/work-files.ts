import { type BigIntStats, lstatSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { decodeText, parentsOf } from '../../support/index.js'
import { foldersOf } from '../git/files.js'
import { splitNul, tryGit } from '../git/git.js'
import { isWorktreeOrClone } from '../git/nested-repositories.js'
import type { Store } from '../git/store.js'
import { isSecretFile } from '../secrets/secret-files.js'
import { ignoreRules } from './ignores.js'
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
  objection?(path: string, stats: BigIntStats): string | undefined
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
  const { tracked, outer, objection } = rules
  const [trackedFolders, copies] = [foldersOf(tracked), new Set(rules.copies)]
  const ruleFor = readIgnoreRules(folder, outer)
  const isTools = createToolPathTest(folder)
  const listing: WorkListing = { work: new Map(), excluded: [], toolFolders: [] }
  /** Paths that `git add` cannot bring in, and why. */
  const barred = new Map<string, string>()
  const barOf = (path: string) => barred.get(path) ?? barred.get(parentsOf(path).at(-1) ?? '')
  const visit = (path: string, stats: BigIntStats) => {
    if (/(^|\/)\.git$/i.test(path)) return false
    const isFolder = stats.isDirectory()
    const isKnown = isFolder ? trackedFolders.has(path) : tracked.has(path)
    if (!isKnown && isTools(path, isFolder)) {
      listing.toolFolders.push(path)
      return false
    }
    const bar = copies.has(path) ? 'is among the files that are copied in, and never committed' : barOf(path)
    if (bar) barred.set(path, bar)
    else if (isFolder && !isKnown && isWorktreeOrClone(join(folder, path)))
      barred.set(path, `lies in ${path}, which is a git worktree or clone`)
    if (!stats.isFile() && !stats.isSymbolicLink()) return isFolder
    const reason = bar ?? (isKnown ? undefined : (ruleFor(path) ?? objection?.(path, stats)))
    if (reason) listing.excluded.push({ path, reason, stats })
    else listing.work.set(path, stats)
    return false
  }
  visitFolder(folder, visit, (path) => Boolean(barOf(path) ?? ruleFor(path)))

  const added = await indexedIn(store, listing.excluded.some(({ path }) => !barred.has(path)) ? folder : undefined)
  const isForced = ({ path }: ExcludedFile) => added.has(path) && !barred.has(path) && !isSecretFile(folder, path)
  for (const { path, stats } of listing.excluded.filter(isForced)) listing.work.set(path, stats)
  return { ...listing, excluded: listing.excluded.filter(({ path }) => !listing.work.has(path)) }
}

/** Says which rule ignores a path, reading each `.gitignore` of the folder when it is first needed. */
export function readIgnoreRules(folder: string, outer: string): (path: string) => string | undefined {
  return ignoreRules((inner) => readPlainFile(join(folder, inner, '.gitignore')), outer)
}

/** Like git, it follows no link. */
export function readPlainFile(path: string): string {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isFile() ? decodeText(readFileSync(path)) : ''
  } catch {
    return ''
  }
}

/** What `git add` has put in a folder's index. It is read under the store's settings, so nothing of the agent's runs. */
async function indexedIn(store: Store, folder: string | undefined): Promise<Set<string>> {
  const statsOf = (path: string) => lstatSync(path, { throwIfNoEntry: false })
  if (!folder || !statsOf(join(folder, '.git'))?.isDirectory()) return new Set()
  const env = { GIT_INDEX_FILE: join(folder, '.git/index') }
  if (!statsOf(env.GIT_INDEX_FILE)?.isFile()) return new Set()
  return new Set(splitNul((await tryGit(['ls-files', '-z'], store.options({ env }))).stdout.toString()))
}
