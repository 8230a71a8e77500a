import * as fs from 'node:fs'
import { join } from 'node:path'
import { decodeText } from './encoding.js'
import { makeParents, realPath, removePath } from './paths.js'

/** Whether a path leads to a file, through any links. */
export function isFile(path: string): boolean {
  return fs.existsSync(path) && fs.statSync(path, { throwIfNoEntry: false })?.isFile() === true
}

/** Whether a path leads to a folder, through any links. */
export function isFolder(path: string): boolean {
  return fs.existsSync(path) && fs.statSync(path, { throwIfNoEntry: false })?.isDirectory() === true
}

/** Whether a path is a folder itself, and not a link to one. */
export function isRealFolder(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true
}

/** A file's bytes. There are none if it is not a file, cannot be read or is larger than `mostBytes`. */
export function readOrEmpty(path: string, { mostBytes = Number.POSITIVE_INFINITY, followsLink = true } = {}): Buffer {
  try {
    const stats = (followsLink ? fs.statSync : fs.lstatSync)(path, { throwIfNoEntry: false })
    return stats?.isFile() && stats.size <= mostBytes ? fs.readFileSync(path) : Buffer.alloc(0)
  } catch {
    return Buffer.alloc(0)
  }
}

/** A file's text, or none if it cannot be read. Like git, it follows no link. */
export function readPlainFile(path: string): string {
  return decodeText(readOrEmpty(path, { followsLink: false }))
}

/** Writes a file under `root` in place of whatever is there, and never through a link. Gives its absolute path. */
export function writeUnder(root: string, path: string, content: Buffer | string, mode?: number): string {
  const place = join(root, path)
  makeParents(root, path)
  removePath(place)
  fs.writeFileSync(place, content, { flag: 'wx', mode })
  return place
}

/** Writes a file whole or not at all, so that a full disk cannot empty it. Its mode and any link to it stay. */
export function replaceFile(typed: string, content: Buffer | string): void {
  const path = realPath(typed)
  const draft = `${path}.${process.pid}.new`
  const exists = fs.existsSync(path)
  if (exists) fs.accessSync(path, fs.constants.W_OK)
  try {
    // The file may be a login, so its draft is no more readable than it is.
    fs.writeFileSync(draft, content, { mode: exists ? fs.statSync(path).mode : undefined })
    if (exists) fs.chmodSync(draft, fs.statSync(path).mode)
    fs.renameSync(draft, path)
  } finally {
    fs.rmSync(draft, { force: true })
  }
}
