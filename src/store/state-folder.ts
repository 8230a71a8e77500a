import { existsSync, lstatSync, mkdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { hashOf, realPath, slugOf, tryOrUndefined } from '../support/index.js'
import { moveState } from './move-state.js'

/** Where tieoff keeps everything of its own. Many projects cannot be built or tested under a path with a space. */
export function stateFolder(): string {
  const { TIEOFF_HOME, XDG_STATE_HOME } = process.env
  if (TIEOFF_HOME) return realPath(resolve(TIEOFF_HOME))
  const usual = resolve(XDG_STATE_HOME || join(homedir(), '.local/state'), 'tieoff')
  if (process.platform !== 'darwin') return realPath(usual)
  const folder = realPath((/\s/.test(realPath(usual)) && claimSharedFolder()) || usual)
  const former = XDG_STATE_HOME ? usual : join(homedir(), 'Library/Application Support/tieoff')
  if (realPath(former) === folder) return folder
  tryOrUndefined(() => moveState(former, folder))
  // The former one stays if it is in use, is linked elsewhere, or lies on another disk.
  return existsSync(folder) || !existsSync(former) ? folder : realPath(former)
}

/** The one lasting place outside the home folder that a Mac lets anyone write. Another user may have taken the name. */
function claimSharedFolder(): string | undefined {
  const path = `/Users/Shared/tieoff-${process.getuid?.()}`
  if (!existsSync(path)) tryOrUndefined(() => mkdirSync(path, { mode: 0o700 }))
  const stats = lstatSync(path, { throwIfNoEntry: false })
  return stats?.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0 ? path : undefined
}

/** Holds one repository's runs and installed dependencies. */
export function projectFolder(root: string): string {
  return join(stateFolder(), 'projects', `${slugOf(basename(root))}-${hashOf(root).slice(0, 10)}`)
}

/** Holds each benchmark's workspaces, homes and cached gradings. */
export function benchmarksFolder(): string {
  return join(stateFolder(), 'benchmarks')
}
