import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { tryOrUndefined } from './errors.js'

/** Whether `path` is `folder` or lies below it. Both are absolute, or both relative. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`)
}

/** Those of some paths that lie in none of the others. */
export function outermost(paths: string[]): string[] {
  return [...new Set(paths)].filter((path) => !paths.some((other) => other !== path && isWithin(path, other)))
}

/** The folders above a path, outermost first, without the root. */
export function parentsOf(path: string): string[] {
  const parents: string[] = []
  for (let end = path.indexOf('/', 1); end !== -1; end = path.indexOf('/', end + 1)) parents.push(path.slice(0, end))
  return parents
}

/** Resolves links as far as the path exists. */
export function realPath(path: string): string {
  // Each sandbox asks about dozens of paths that are not there, and throwing costs more than checking first.
  const resolved = existsSync(path) ? tryOrUndefined(() => realpathSync.native(path)) : undefined
  return resolved ?? (path === dirname(path) ? path : join(realPath(dirname(path)), basename(path)))
}

/** The names in a folder, or none if it cannot be listed. */
export function listFolder(folder: string): string[] {
  return (existsSync(folder) && tryOrUndefined(() => readdirSync(folder))) || []
}

/** Removes a file or folder, even one that its owner may not write. Never follows a link. */
export function removePath(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true })
  } catch {
    unlock(path)
    rmSync(path, { recursive: true, force: true })
  }
}

function unlock(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return
  chmodSync(path, 0o700)
  for (const name of readdirSync(path)) unlock(join(path, name))
}

/** Makes a real folder that holds nothing. */
export function emptyFolder(path: string): string {
  return fillFolder(path, {})
}

/** The text or bytes of each file, and the contents of each subfolder. */
export interface FolderContents {
  [name: string]: string | Buffer | FolderContents
}

/** Makes a real folder that holds nothing but `contents`. Removing and making files is slow, so those that already match stay. */
export function fillFolder(path: string, contents: FolderContents): string {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  const isOpen = stats?.isDirectory() && (stats.mode & 0o700) === 0o700
  // A name that is not UTF-8 can only go with its folder.
  if (!isOpen || listFolder(path).some((name) => name.includes('\uFFFD'))) removePath(path)
  mkdirSync(path, { recursive: true })
  for (const name of readdirSync(path)) if (!Object.hasOwn(contents, name)) removePath(join(path, name))
  for (const [name, content] of Object.entries(contents)) {
    const place = join(path, name)
    if (typeof content !== 'string' && !Buffer.isBuffer(content)) fillFolder(place, content)
    else if (!hasContent(place, Buffer.from(content))) {
      removePath(place)
      writeFileSync(place, content, { flag: 'wx' })
    }
  }
  return path
}

/** Whether a path is a plain file with these bytes, which no other name can change. */
function hasContent(path: string, bytes: Buffer): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  const isPlain = stats?.isFile() && stats.nlink === 1 && (stats.mode & 0o700) === 0o600
  return isPlain === true && stats?.size === bytes.length && readFileSync(path).equals(bytes)
}

/** Makes the folders above `path` in `root` real ones, so that a planted link cannot lead a write outside. */
export function makeParents(root: string, path: string): void {
  for (const parent of parentsOf(path).map((name) => join(root, name))) {
    if (!lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) emptyFolder(parent)
  }
}
