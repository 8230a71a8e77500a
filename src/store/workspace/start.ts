import { existsSync, lstatSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { InputError, isRealFolder, memoize, parentsOf, readPlainFile, removePath } from '../../support/index.js'
import { blobOf, type FileEntry, type Files, foldersOf, modeOf, overlayFiles } from '../git/files.js'
import { askGit, git, splitNul, tryGit } from '../git/git.js'
import { declaredSubmodules, isRepository, resolveCommit } from '../git/repository.js'
import type { Store } from '../git/store.js'
import type { Start } from '../journal/start.js'
import { readOuterIgnores, readTreeIgnores } from './ignores.js'
import { createToolPathTest } from './tool-paths.js'
import { visitFolder } from './walk.js'

export type IsLeftOut = (path: string) => boolean

export interface StartExclusions {
  /** Whether a path stays out of snapshots: it is sealed, or copied. */
  isLeftOut: IsLeftOut
  /** Sealed test files that belong at their own paths. */
  sealedTests: string[]
  /** Files whose uncommitted content holds a secret. They start as HEAD has them, or not at all. */
  withheld?: string[]
}

/** Stores the tree that a run starts from: the checkout as it stands, or a commit. It changes nothing in either. */
export async function captureStart(
  root: string,
  store: Store,
  { isLeftOut, sealedTests, withheld = [] }: StartExclusions,
  from?: string,
): Promise<Start> {
  const head = await resolveCommit(root, from ?? 'HEAD')
  if (from && !head)
    throw new InputError(`--from ${from}: no such commit in ${root}. Give a branch, a tag or a commit id.`)
  const files =
    from && head
      ? await captureCommit(root, store, head, isLeftOut)
      : await withoutEdits(root, store, await captureCheckout(root, store, isLeftOut), withheld)
  const listing = await git(from && head ? ['ls-tree', '-r', '-z', head] : ['ls-files', '--stage', '-z'], { cwd: root })
  const submodules = splitNul(listing).filter((record) => record.startsWith('160000'))
  return {
    tree: await store.write(files),
    head,
    committed: Object.fromEntries(head ? await captureBlobs(root, store, head, sealedTests) : []),
    ignores: await readTreeIgnores(store, files, await readOuterIgnores(root)),
    submodules: submodules.map((record) => record.slice(record.indexOf('\t') + 1)),
  }
}

export async function captureCheckout(root: string, store: Store, isLeftOut: IsLeftOut): Promise<Files> {
  const paths = (await listCheckout(root)).filter((path) => !isLeftOut(path))
  const files = await store.capture(root, paths)
  // Local edits under assume-unchanged or skip-worktree never reach the branch, so they must not be graded either.
  const records = splitNul(await git(['ls-files', '-v', '-z'], { cwd: root }))
  const flagged = records.filter((record) => /^[Sh-s]/.test(record))
  const overlooked = flagged.map((record) => record.slice(2)).filter((path) => files.get(path)?.startsWith('100644'))
  return overlayFiles(files, await captureBlobs(root, store, '', overlooked))
}

async function withoutEdits(root: string, store: Store, files: Files, paths: string[]): Promise<Files> {
  const kept = new Map(files)
  const committed = await captureBlobs(root, store, 'HEAD', paths)
  for (const path of paths) {
    const [now, was] = [files.get(path), committed.get(path)]
    if (now && was) kept.set(path, `${modeOf(now)} ${blobOf(was)}`)
    else kept.delete(path)
  }
  return kept
}

/** Stores those of the files that a commit has, or with `''` the index, as they would be checked out. */
async function captureBlobs(root: string, store: Store, commit: string, paths: string[]): Promise<Files> {
  const files = new Map<string, FileEntry>()
  for (const path of paths) {
    const { code, stdout } = await tryGit(['cat-file', '--filters', `${commit}:${path}`], { cwd: root })
    if (code === 0) files.set(path, await store.add(stdout))
  }
  return files
}

async function listCheckout(root: string): Promise<string[]> {
  const { tracked, untracked } = await listCheckoutFiles(root)
  const submodules = declaredSubmodules(readPlainFile(join(root, '.gitmodules')))
  const isReal = memoize((folder) => isRealFolder(join(root, folder)))
  const paths: string[] = []
  for (const path of new Set([...tracked, ...untracked])) {
    if (!parentsOf(path).every(isReal)) continue
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false })
    if (stats?.isFile() || stats?.isSymbolicLink()) paths.push(path)
    else if (submodules.has(path) && stats?.isDirectory() && existsSync(join(root, path, '.git'))) {
      for (const inner of await listCheckout(join(root, path))) paths.push(`${path}/${inner}`)
    }
  }
  return paths
}

/** What git tracks in a checkout, and what it would add, less tools' folders and nested repositories. */
export async function listCheckoutFiles(root: string): Promise<{ tracked: string[]; untracked: string[] }> {
  const list = async (...flags: string[]) => splitNul(await git(['ls-files', '-z', ...flags], { cwd: root }))
  const [tracked, others] = await Promise.all([list('--cached'), list('--others', '--exclude-standard')])
  const trackedFolders = foldersOf(tracked)
  const isToolPath = createToolPathTest(root)
  // Git lists the files of a bare repository, and those of a worktree whose own repository has moved.
  const isForeign = memoize(
    (folder) => isToolPath(folder, true) || (!trackedFolders.has(folder) && isRepository(join(root, folder))),
  )
  return { tracked, untracked: others.filter((path) => !parentsOf(path).some(isForeign) && !isToolPath(path, false)) }
}

/** Goes through a checkout, so that the user's line endings and filters apply as they would in their own. */
async function captureCommit(root: string, store: Store, commit: string, isLeftOut: IsLeftOut): Promise<Files> {
  const folder = mkdtempSync(join(store.folder, 'from-'))
  try {
    const options = { cwd: root, env: { GIT_INDEX_FILE: join(folder, 'index') } }
    await git(['read-tree', commit], options)
    await git(['checkout-index', '--all', '--force', `--prefix=${folder}/tree/`], options)
    const paths: string[] = []
    if (!existsSync(join(folder, 'tree'))) return new Map()
    visitFolder(join(folder, 'tree'), (path, stats) => {
      if (!stats.isDirectory() && !isLeftOut(path)) paths.push(path)
      return true
    })
    const files = await store.capture(join(folder, 'tree'), paths)
    return overlayFiles(files, await captureSubmodules(root, store, commit, isLeftOut))
  } finally {
    removePath(folder)
  }
}

/** Without them the tests that use one would fail at the start, and never be required. One that is not checked out stays empty. */
async function captureSubmodules(root: string, store: Store, commit: string, isLeftOut: IsLeftOut): Promise<Files> {
  const files = new Map<string, FileEntry>()
  const modules = await askGit(['cat-file', 'blob', `${commit}:.gitmodules`], { cwd: root })
  const declared = declaredSubmodules(modules ?? '')
  for (const record of splitNul(await git(['ls-tree', '-r', '-d', '-z', commit], { cwd: root }))) {
    const [, pinned, path] = /^160000 commit (\w+)\t(.+)$/s.exec(record) ?? []
    if (!pinned || !path || !declared.has(path) || !existsSync(join(root, path, '.git'))) continue
    const inner = join(root, path)
    if (!(await resolveCommit(inner, pinned)))
      throw new InputError(
        `The submodule ${path} lacks the commit ${pinned}, which the work starts from. Fetch it there.`,
      )
    for (const [name, entry] of await captureCommit(inner, store, pinned, (name) => isLeftOut(`${path}/${name}`)))
      files.set(`${path}/${name}`, entry)
  }
  return files
}
