import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { dirname, isAbsolute, join } from 'node:path'
import { outputOf } from '../../sandbox/index.js'
import { CannotRunError, isRealFolder, isWithin, listFolder, realPath, removePath } from '../../support/index.js'
import type { Container } from './container.js'
import { tieoffFolder } from './mounts.js'
import { usualPath } from './root.js'

/** Whether a name on the way is not UTF-8, so that Node has listed it as one that is not there. */
export const hasNonUtf8Name = (path: string) =>
  path.includes('\uFFFD') && !fs.lstatSync(path, { throwIfNoEntry: false })

/** Every path in a folder, in order, without looking through links. */
export function listPathsUnder(folder: string, isLeftOut: (path: string) => boolean = () => false): string[] {
  return listFolder(folder)
    .sort()
    .map((name) => join(folder, name))
    .filter((path) => !isLeftOut(path))
    .flatMap((path) => [path, ...(fs.lstatSync(path).isDirectory() ? listPathsUnder(path, isLeftOut) : [])])
}

/** Changes with the name, the contents or the executable bit of any of these files in `folder`, and not with its place. */
export function hashFiles(folder: string, paths = listPathsUnder(folder)): string {
  const [hash, chunk] = [createHash('sha256'), Buffer.alloc(1 << 20)]
  for (const path of paths) {
    const stats = fs.lstatSync(path)
    if (stats.isSymbolicLink()) hash.update(`${path.slice(folder.length)}\0link\0${fs.readlinkSync(path)}\0`)
    if (!stats.isFile()) continue
    hash.update(`${path.slice(folder.length)}\0${stats.mode & 0o100}\0${stats.size}\0`)
    const file = fs.openSync(path, 'r')
    for (let size = fs.readSync(file, chunk); size > 0; size = fs.readSync(file, chunk))
      hash.update(chunk.subarray(0, size))
    fs.closeSync(file)
  }
  return hash.digest('hex').slice(0, 32)
}

export interface CopyOptions {
  isLeftOut?(path: string): boolean
  /** Links that lead out of this folder are replaced by what they point at. Without it, all links stay links. */
  within?: string
}

/** Copies a file, or a folder's contents over those of another, with their modes and times. */
export function copyTree(from: string, to: string, options: CopyOptions = {}): void {
  const { within, isLeftOut } = options
  const target = fs.lstatSync(from).isSymbolicLink() ? fs.readlinkSync(from) : undefined
  const leaves = within && target && fs.existsSync(from) && (isAbsolute(target) || !isWithin(realPath(from), within))
  const stats = leaves || from === within ? fs.statSync(from) : fs.lstatSync(from)
  if (!stats.isDirectory() || !isRealFolder(to)) removePath(to)
  fs.mkdirSync(stats.isDirectory() ? to : dirname(to), { recursive: true })
  if (stats.isSymbolicLink()) fs.symlinkSync(target ?? '', to)
  else if (stats.isFile()) {
    fs.copyFileSync(from, to)
    fs.chmodSync(to, stats.mode & 0o777)
    fs.utimesSync(to, stats.atime, stats.mtime)
  } else if (stats.isDirectory()) {
    for (const name of listFolder(from))
      if (!isLeftOut?.(join(from, name))) copyTree(join(from, name), join(to, name), options)
    fs.chmodSync(to, (stats.mode & 0o777) | 0o700)
  }
}

/** Runs a script of tieoff's own in a container, as root. `$0` is `source`, a place on this machine. */
export async function runWithFiles(container: Container, source: string, script: string, ...words: string[]) {
  const path = `${tieoffFolder}/given`
  const argv = ['/bin/sh', '-ec', script, path, ...words]
  const exit = await container.run({ argv, cwd: '/', env: { PATH: usualPath }, binds: [{ path, source }] })
  if (exit.code !== 0) throw new CannotRunError(`Could not put files into ${words[0]}: ${outputOf(exit)}`)
}

/** Copies a folder's contents into a folder in a container. */
export function upload(container: Container, source: string, target: string): Promise<void> {
  const script = 'mkdir -p "$1"; to=$1; shift; cd "$0"; [ $# = 0 ] || cp -af -- "$@" "$to/"'
  return runWithFiles(container, source, script, target, ...listFolder(source))
}
