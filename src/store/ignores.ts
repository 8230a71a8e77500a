import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import ignore from 'ignore'
import { parentsOf } from '../support/paths.js'
import { decodeText } from '../support/text.js'
import type { Files } from './files.js'
import { askGit, git } from './git.js'
import type { Store } from './store.js'

/** Ignore rules, by the folder that they apply to. */
export type Ignores = Record<string, string>

/** The rules in force for a tree: its own, the repository's and the user's. */
export async function readIgnores(root: string, store: Store, files: Files): Promise<Ignores> {
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore')
  const outer = await Promise.all([
    askGit(['config', '--path', 'core.excludesFile'], { cwd: root }).then((path) => path ?? usual),
    git(['rev-parse', '--git-path', 'info/exclude'], { cwd: root }),
  ])
  const texts = outer
    .map((path) => resolve(root, path))
    .map((path) => (existsSync(path) ? decodeText(readFileSync(path)) : ''))
  return ignoresOf(store, files, texts.join('\n'))
}

/** A tree's own rules, after those that come from outside it. */
export async function ignoresOf(store: Store, files: Files, outer = ''): Promise<Ignores> {
  const ignores: Ignores = { '': outer }
  for (const [path, entry] of files) {
    if (basename(path) !== '.gitignore') continue
    const folder = path === '.gitignore' ? '' : dirname(path)
    ignores[folder] = `${folder ? '' : ignores['']}\n${decodeText(await store.read(entry))}`
  }
  return ignores
}

/** Tells whether git would ignore a path. A folder's path ends in `/`. */
export function ignoreTest(ignores: Ignores): (path: string) => boolean {
  const rules = new Map(
    Object.entries(ignores).map(([folder, text]) => [folder, ignore({ ignorecase: false }).add(text)]),
  )
  const folders = new Map<string, boolean>()

  const isIgnored = (path: string): boolean => {
    const parents = parentsOf(path.replace(/\/$/, ''))
    const parent = parents.at(-1)
    if (parent && isIgnoredFolder(parent)) return true
    for (const folder of [...parents.toReversed(), '']) {
      const own = rules.get(folder)
      const inner = folder ? path.slice(folder.length + 1) : path
      if (!own || !ignore.isPathValid(inner)) continue
      // A deeper rule has taken the parent back, so this file's word on the parent no longer counts.
      if (parent && parent !== folder && own.ignores(`${dirname(inner)}/`)) continue
      const { ignored, unignored } = own.test(inner)
      if (ignored || unignored) return ignored
    }
    return false
  }
  const isIgnoredFolder = (folder: string): boolean => {
    if (!folders.has(folder)) folders.set(folder, isIgnored(`${folder}/`))
    return folders.get(folder) === true
  }
  return isIgnored
}

const madeByTools = new Set(['node_modules', '__pycache__'])
const marksOfTools = ['pyvenv.cfg', 'CACHEDIR.TAG']

/** Whether a folder holds installed dependencies or a tool's cache, which are never the agent's work. */
export function isToolFolder(path: string): boolean {
  return madeByTools.has(basename(path)) || marksOfTools.some((name) => existsSync(join(path, name)))
}
