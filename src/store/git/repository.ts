import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { InputError, realPath } from '../../support/index.js'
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

/** The ignored files and folders of the checkout, without what lies in those folders. */
export async function listIgnoredPaths(root: string): Promise<string[]> {
  const listing = await git(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'], {
    cwd: root,
  })
  return splitNul(listing).map((path) => path.replace(/\/$/, ''))
}

export async function resolveCommit(root: string, ref: string): Promise<string | undefined> {
  return askGit(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`], { cwd: root })
}

/** The name for a copy of the project, since tools often name things after their folder. */
export function folderNameOf(root: string): string {
  return root === dirname(root) ? 'project' : basename(root)
}
