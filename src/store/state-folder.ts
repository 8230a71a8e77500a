import { existsSync, lstatSync, mkdirSync, renameSync, rmdirSync, symlinkSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { hashOf, isRealFolder, listFolder, realPath, slugOf, tryOrUndefined } from '../support/index.js'

/** Where tieoff keeps everything of its own. Many projects cannot be built or tested under a path with a space. */
export function stateFolder(): string {
  const { TIEOFF_HOME, XDG_STATE_HOME } = process.env
  if (TIEOFF_HOME) return realPath(resolve(TIEOFF_HOME))
  const usual = resolve(XDG_STATE_HOME || join(homedir(), '.local/state'), 'tieoff')
  if (process.platform !== 'darwin') return realPath(usual)
  const folder = realPath((/\s/.test(realPath(usual)) && claimSharedFolder()) || usual)
  const former = XDG_STATE_HOME ? usual : join(homedir(), 'Library/Application Support/tieoff')
  if (!existsSync(former) || realPath(former) === folder) return folder
  if (isRealFolder(former)) tryOrUndefined(() => moveState(former, folder))
  // The user has linked it elsewhere, or it could not be moved.
  return existsSync(folder) ? folder : realPath(former)
}

/** The one lasting place outside the home folder that a Mac lets anyone write. Another user may have taken the name. */
function claimSharedFolder(): string | undefined {
  const path = `/Users/Shared/tieoff-${process.getuid?.()}`
  if (!existsSync(path)) tryOrUndefined(() => mkdirSync(path, { mode: 0o700 }))
  const stats = lstatSync(path, { throwIfNoEntry: false })
  return stats?.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0 ? path : undefined
}

/** Leaves a link behind, since journals, hooks and virtualenvs name the old path. */
function moveState(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true })
  mergeFolder(from, to)
  symlinkSync(to, from)
}

/** Renames and never overwrites. It throws at the end if anything had to stay. */
function mergeFolder(from: string, to: string): void {
  if (!existsSync(to)) renameSync(from, to)
  else if (isRealFolder(from)) {
    for (const name of listFolder(from)) tryOrUndefined(() => mergeFolder(join(from, name), join(to, name)))
    rmdirSync(from)
  }
}

/** Holds one repository's runs and installed dependencies. */
export function projectFolder(root: string): string {
  return join(stateFolder(), 'projects', `${slugOf(basename(root))}-${hashOf(root).slice(0, 10)}`)
}

/** Holds each benchmark's workspaces, homes and cached gradings. */
export function benchmarksFolder(): string {
  return join(stateFolder(), 'benchmarks')
}
