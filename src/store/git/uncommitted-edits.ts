import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { isRealFolder, parentsOf } from '../../support/index.js'
import type { Files } from './files.js'
import { git, joinNul, splitNul } from './git.js'
import { editTree, listChangedPaths, mergeTrees } from './merge-trees.js'

/** The user's files and index before and after HEAD moves, as trees. Paths that the move leaves alone are as HEAD has them. */
export interface CarriedEdits {
  filesBefore: string
  filesAfter: string
  indexAfter: string
}

/**
 * Works out how the user's staged, unstaged and untracked changes stay what they are when HEAD's tree goes from `from` to
 * `to`. `conflicts` are the paths at which they cannot. It changes nothing.
 */
export async function carryUncommittedEdits(
  root: string,
  from: string,
  to: string,
): Promise<CarriedEdits | { conflicts: string[] }> {
  const paths = await listChangedPaths(root, from, to)
  const { entries, sparse } = await readIndex(root)
  const obstacles = await findObstacles(root, paths)
  if (obstacles.length > 0) return { conflicts: obstacles }

  const isReachable = (path: string) => !findFileAbove(root, path) && !isRealFolder(join(root, path))
  const inCheckout = paths.filter((path) => isReachable(path) && !sparse.has(path))
  const filesBefore = await editTree(root, from, ['--add', '--remove', '--replace', '--stdin'], joinNul(inCheckout))
  const indexBefore = await editTree(root, from, ['--index-info'], indexInfo(paths, entries, from))
  const [files, index] = [await mergeTrees(root, from, filesBefore, to), await mergeTrees(root, from, indexBefore, to)]
  if ('conflicts' in files) return files
  if ('conflicts' in index) return index
  return { filesBefore, filesAfter: files.tree, indexAfter: index.tree }
}

/** Input for `git update-index --index-info` that sets `paths` as `files` has them. `anyId` shows how long an id is. */
export function indexInfo(paths: string[], files: Files, anyId: string): string {
  const removals = paths.filter((path) => !files.has(path)).map((path) => `0 ${'0'.repeat(anyId.length)}\t${path}`)
  const changes = paths.filter((path) => files.has(path)).map((path) => `${files.get(path)}\t${path}`)
  return joinNul([...removals, ...changes])
}

/** The index's entries, and the paths that a sparse checkout leaves out. */
async function readIndex(root: string): Promise<{ entries: Files; sparse: Set<string> }> {
  const entries = new Map<string, string>()
  const sparse = new Set<string>()
  for (const record of splitNul(await git(['ls-files', '-z', '-t', '--stage'], { cwd: root }))) {
    const [, tag, entry = '', path = ''] = /^(\S) (\d+ \w+) \d\t(.*)$/s.exec(record) ?? []
    entries.set(path, entry)
    if (tag === 'S' && !lstatSync(join(root, path), { throwIfNoEntry: false })) sparse.add(path)
  }
  return { entries, sparse }
}

/** The user's own files that lie where a folder must go, or in a folder where a file must go. Git would delete ignored ones. */
async function findObstacles(root: string, paths: string[]): Promise<string[]> {
  const above = paths.flatMap((path) => findFileAbove(root, path) ?? [])
  const folders = paths.filter((path) => !findFileAbove(root, path) && isRealFolder(join(root, path)))
  const listInside = ['--literal-pathspecs', 'ls-files', '-z', '--cached', '--others', '--', ...folders]
  const inside = folders.length > 0 ? splitNul(await git(listInside, { cwd: root })) : []
  const changing = new Set(paths)
  return [...new Set([...above, ...inside])].filter((path) => !changing.has(path))
}

/** The file or link that is where one of a path's folders belongs. */
function findFileAbove(root: string, path: string): string | undefined {
  return parentsOf(path).find(
    (parent) => lstatSync(join(root, parent), { throwIfNoEntry: false })?.isDirectory() === false,
  )
}
