import { existsSync, lstatSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { InputError, readOrEmpty, realPath } from '../../support/index.js'
import { askGit, git, splitNul, tryGit } from './git.js'

/** The top of the checkout around a folder. */
export async function findRoot(cwd: string): Promise<string> {
  const { code, stdout, stderr } = await tryGit(['rev-parse', '--show-toplevel'], { cwd })
  if (code === 0) return realPath(stdout.toString().replace(/\n$/, ''))
  if (!stderr.includes('not a git repository')) throw new InputError(`git cannot use ${cwd}: ${stderr.trim()}`)
  throw new InputError(`${cwd} is not in a git repository. Go to your project's folder, or run \`git init\` there.`)
}

/** Every local folder from which the checkout's files or history could be read. */
export async function findRepositoryFolders(root: string): Promise<string[]> {
  const [common, worktrees, remotes = ''] = await Promise.all([
    git(['rev-parse', '--git-common-dir'], { cwd: root }),
    git(['worktree', 'list', '--porcelain'], { cwd: root }),
    askGit(['config', '--get-regexp', '^remote\\..*\\.url$'], { cwd: root }),
  ])
  const objects = resolve(root, common, 'objects')
  const alternates = join(objects, 'info/alternates')
  const borrowed = existsSync(alternates) ? readFileSync(alternates, 'utf8').split('\n').filter(Boolean) : []
  const places = [
    root,
    common,
    ...[...worktrees.matchAll(/^worktree (.+)$/gm)].map(([, path = '']) => path),
    ...[...remotes.matchAll(/^\S+ (?:file:\/\/)?(.+)$/gm)].map(([, path = '']) => path),
    ...borrowed.map((path) => resolve(objects, path)),
  ]
  const folders = places.map((path) => realPath(resolve(root, path))).filter((path) => existsSync(path))
  return [...new Set(folders)]
}

/** The untracked paths of the checkout. A folder that holds nothing tracked stands for all that is in it. */
export async function listUntracked(root: string, args: string[] = []): Promise<string[]> {
  const listing = await git(['ls-files', '-z', '--others', '--directory', ...args], { cwd: root })
  return splitNul(listing).map((path) => path.replace(/\/$/, ''))
}

/** The ignored files and folders of the checkout, without what lies in those folders. */
export async function listIgnoredPaths(root: string): Promise<string[]> {
  return listUntracked(root, ['--ignored', '--exclude-standard'])
}

export async function resolveCommit(root: string, ref: string): Promise<string | undefined> {
  return askGit(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`], { cwd: root })
}

/** The name for a copy of the project, since tools often name things after their folder. */
export function folderNameOf(root: string): string {
  return root === dirname(root) ? 'project' : basename(root)
}

/** Whether a folder is a git repository of its own: a clone, a linked worktree or a bare repository. */
export function isRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(folder, name)))
}

/** Whether a folder's files come from another repository. One that `git init` made, as scaffolding tools do, has none. */
export function isWorktreeOrClone(folder: string): boolean {
  if (!isRepository(folder)) return false
  const own = lstatSync(join(folder, '.git'), { throwIfNoEntry: false })
  if (own && !own.isDirectory()) return true
  const config = join(folder, own ? '.git' : '', 'config')
  return /^\[remote /m.test(readOrEmpty(config, { followsLink: false }).toString())
}

/** The paths that a `.gitmodules` declares. A repository that `git add` took in by accident is not among them. */
export function declaredSubmodules(text: string): Set<string> {
  const values = [...text.matchAll(/^\s*path\s*=\s*(.*?)\s*$/gm)].map(([, value = '']) => value)
  return new Set(values.map((value) => value.replace(/\\(.)|"/g, '$1')))
}
