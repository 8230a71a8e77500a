import { existsSync, lstatSync } from 'node:fs'
import { join } from 'node:path'
import { readOrEmpty } from '../../support/index.js'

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
