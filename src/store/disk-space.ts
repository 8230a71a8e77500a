import { existsSync, statfsSync } from 'node:fs'
import { CannotRunError } from '../support/index.js'
import { stateFolder } from './state-folder.js'

const leastBytes = 1_000_000

/** What to tell the user if the disk of tieoff's state, or of this journal, is full. */
export function describeFullDisk(journal: string): string | undefined {
  const full = [stateFolder(), journal].find((path) => existsSync(path) && isFull(path))
  return full && `The disk that holds ${full} is full. Make room, as with \`tieoff gc\`, then go on.`
}

/** On a full disk tests fail for no fault of the code, and a test that fails at the start is never required again. */
export function ensureDiskSpace(journal: string): void {
  const message = describeFullDisk(journal)
  if (message) throw new CannotRunError(message)
}

function isFull(path: string): boolean {
  const { blocks, bsize, bavail, bfree, files, ffree } = statfsSync(path)
  const free = bsize * (process.getuid?.() === 0 ? bfree : bavail)
  // Some file systems count nothing.
  return (blocks > 0 && free < leastBytes) || (files > 0 && ffree === 0)
}
