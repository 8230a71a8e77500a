import { existsSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { CannotRunError, codeOf, tryOrUndefined } from '../../support/index.js'
import { type GitOptions, git, joinNul, splitNul, tryGit } from './git.js'
import { type Head, readSettledHead } from './head.js'
import { listChangedPaths, treeOfCommit } from './merge-trees.js'
import { listTree } from './store.js'
import { type CarriedEdits, carryUncommittedEdits, indexInfo } from './uncommitted-edits.js'

/**
 * Moves HEAD, the index and the checkout to `commit`: all of them, or none. The user's uncommitted changes stay uncommitted.
 * It returns the paths at which those are in the way, if there are any.
 */
export async function moveHead(root: string, head: Head, commit: string, reason: string): Promise<string[]> {
  using index = await lockIndex(root)
  const now = await readSettledHead(root)
  if (now.commit !== head.commit || now.branch !== head.branch)
    throw new CannotRunError('HEAD has moved meanwhile, so nothing was changed. Run the command again.')
  const [from, to] = [await treeOfCommit(root, head.commit), await treeOfCommit(root, commit)]
  const carried = await carryUncommittedEdits(root, from, to)
  if ('conflicts' in carried) return carried.conflicts

  const options = { cwd: root, env: { GIT_INDEX_FILE: index.path } }
  const paths = await listChangedPaths(root, from, to)
  const flags = await readIndexFlags(options, paths)
  // Git overwrites a file only if the index has it as it is, so the locked index has the user's edits for now.
  await setIndexEntries(options, carried.filesBefore, paths)
  const checkOut = ['read-tree', '--no-recurse-submodules', '-m', '-u', carried.filesBefore, carried.filesAfter]
  await git([...checkOut, '--dry-run'], options)
  try {
    await git(checkOut, options)
    await setIndexEntries(options, carried.indexAfter, paths)
    // A file that the move has deleted has no entry to flag.
    for (const [flag, path] of flags) await tryGit(['update-index', flag, '--', path], options)
    await git(['update-ref', '-m', reason, 'HEAD', commit, head.commit ?? ''], { cwd: root })
  } catch (error) {
    await restoreFiles(options, carried)
    throw error
  }
  index.commit()
  return []
}

/** Takes git's own lock on the index, as a copy of it that replaces it on `commit`. */
async function lockIndex(root: string): Promise<Disposable & { path: string; commit(): void }> {
  const index = resolve(root, await git(['rev-parse', '--git-path', 'index'], { cwd: root }))
  const path = `${index}.lock`
  if (!existsSync(index)) await git(['read-tree', '--empty'], { cwd: root })
  try {
    writeFileSync(path, '', { flag: 'wx' })
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
    throw new CannotRunError(
      `Another git process is at work in ${root}. Try again once it has ended, or remove ${path} if there is none.`,
    )
  }
  let isHeld = true
  const release = () => void (isHeld && rmSync(path, { force: true }))
  try {
    writeFileSync(path, readFileSync(index))
    // Git tells by the index's own time which of its entries it cannot trust.
    const { atime, mtime } = statSync(index)
    utimesSync(path, atime, mtime)
  } catch (error) {
    release()
    throw error
  }
  const commit = () => {
    renameSync(path, index)
    isHeld = false
  }
  return { path, commit, [Symbol.dispose]: release }
}

/** Users hide private edits from `git commit -a` with these flags, which a new entry would lose. */
async function readIndexFlags(options: GitOptions, paths: string[]): Promise<[flag: string, path: string][]> {
  const changing = new Set(paths)
  const flags: [string, string][] = []
  for (const record of splitNul(await git(['ls-files', '-z', '-v'], options))) {
    const path = record.slice(2)
    if (!changing.has(path)) continue
    if (/^s/i.test(record)) flags.push(['--skip-worktree', path])
    if (/^[a-z]/.test(record)) flags.push(['--assume-unchanged', path])
  }
  return flags
}

/** Entries that are right already are left alone, so that they keep their flags. */
async function setIndexEntries(options: GitOptions, tree: string, paths: string[]): Promise<void> {
  const listing = await git(['diff-index', '--cached', '-z', '--name-only', '--no-renames', tree], options)
  const differing = new Set(listing.split('\0'))
  const wrong = paths.filter((path) => differing.has(path))
  const input = indexInfo(wrong, await listTree(tree, options), tree)
  await git(['update-index', '-z', '--index-info'], { ...options, input })
  await tryGit(['update-index', '-q', '--refresh'], options)
}

/** Puts back what a checkout has written before it failed, as it does on a full disk or in a read-only folder. */
async function restoreFiles(options: GitOptions, { filesBefore, filesAfter }: CarriedEdits): Promise<void> {
  const paths = await listChangedPaths(options.cwd, filesBefore, filesAfter)
  const before = await listTree(filesBefore, options)
  for (const path of paths.filter((each) => !before.has(each))) tryOrUndefined(() => rmSync(join(options.cwd, path)))
  await setIndexEntries(options, filesBefore, paths)
  const input = joinNul(paths.filter((path) => before.has(path)))
  await tryGit(['checkout-index', '--force', '-z', '--stdin'], { ...options, input })
}
