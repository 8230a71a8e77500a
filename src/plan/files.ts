import { type Dirent, readdirSync, realpathSync } from 'node:fs'
import { isAbsolute, join, posix, relative, resolve, sep } from 'node:path'
import picomatch from 'picomatch'
import { isFile, isFolder, isWithin } from '../support/index.js'

/** What file browsers and version control leave in folders. */
const systemFiles = /(^|\/)(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini|\.git|\.gitkeep|[^/]*\.sw[op])(\/|$)/
const byProducts = /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache)(\/|$)|(\.py[co]|~)$/
const dependencyFolder = /^(node_modules|\.?venv|\.tox)$/

export const isClutter = (path: string) => systemFiles.test(path) || byProducts.test(path)

/** `path` relative to `root`, with `/`. The root itself is `''`. */
export function relativeTo(root: string, path: string): string {
  return relative(root, resolve(root, path.replaceAll('\\', '/'))).replaceAll(sep, '/')
}

export function isOutside(path: string): boolean {
  return path === '..' || path.startsWith('../') || isAbsolute(path) || /^(~|[a-z]:)\//i.test(path)
}

/** Follows links. Undefined for a path that cannot be reached, for whatever reason. */
export function readPathKind(root: string, path: string): 'file' | 'folder' | undefined {
  const absolute = resolve(root, path)
  if (isFolder(absolute)) return 'folder'
  return isFile(absolute) ? 'file' : undefined
}

/** Where a path leads once links are followed, relative to `root`. */
export function resolveLinks(root: string, path: string): string | undefined {
  try {
    return relative(realpathSync.native(root), realpathSync.native(resolve(root, path))).replaceAll(sep, '/')
  } catch {
    return undefined
  }
}

interface FolderEntry {
  path: string
  isFolder: boolean
}

/** Everything under a folder, in name order. Links are listed, not followed. */
export function* walkFolder(root: string, folder: string, entersDependencies = false): Generator<FolderEntry> {
  for (const entry of listEntries(join(root, folder))) {
    const path = posix.join(folder, entry.name)
    if (systemFiles.test(entry.name)) continue
    yield { path, isFolder: entry.isDirectory() }
    if (entry.isDirectory() && (entersDependencies || !dependencyFolder.test(entry.name)))
      yield* walkFolder(root, path, entersDependencies)
  }
}

function listEntries(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
  } catch {
    return []
  }
}

/** Whether a path is named by `pattern`: as itself, as a file of that folder, or by a glob. */
export function pathMatcher(pattern: string): (path: string) => boolean {
  const glob = globOf(pattern)
  return (path) => isWithin(path, pattern) || (glob?.(path) ?? false)
}

function globOf(pattern: string): ((path: string) => boolean) | undefined {
  try {
    return picomatch.scan(pattern).isGlob
      ? picomatch([pattern, `${pattern}/**/*`], { dot: true, nonegate: true })
      : undefined
  } catch {
    return undefined
  }
}

/** What a file, folder or glob names on disk. A name that exists is never read as a glob. */
export function* expandPattern(root: string, pattern: string): Generator<FolderEntry> {
  const kind = readPathKind(root, pattern)
  if (kind) yield { path: pattern, isFolder: kind === 'folder' }
  if (kind === 'folder') yield* walkFolder(root, pattern)
  const glob = kind ? undefined : globOf(pattern)
  if (!glob) return
  for (const entry of walkFolder(root, picomatch.scan(pattern).base)) if (glob(entry.path)) yield entry
}

export const isLicence = (path: string) => /^((un)?licen[cs]e|copying|notice|copyright)[^/]*$/i.test(path)
