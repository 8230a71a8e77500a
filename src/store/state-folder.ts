import { homedir } from 'node:os'
import { basename, join, resolve } from 'node:path'
import { hashOf, realPath, slugOf } from '../support/index.js'

/** Where tieoff keeps everything of its own. */
export function stateFolder(): string {
  const { TIEOFF_HOME, XDG_STATE_HOME } = process.env
  if (TIEOFF_HOME) return realPath(resolve(TIEOFF_HOME))
  const usual = join(homedir(), process.platform === 'darwin' ? 'Library/Application Support' : '.local/state')
  return realPath(resolve(XDG_STATE_HOME || usual, 'tieoff'))
}

/** Holds one repository's runs and installed dependencies. */
export function projectFolder(root: string): string {
  return join(stateFolder(), 'projects', `${slugOf(basename(root))}-${hashOf(root).slice(0, 10)}`)
}

/** Holds each benchmark's workspaces, homes and cached gradings. */
export function benchmarksFolder(): string {
  return join(stateFolder(), 'benchmarks')
}
