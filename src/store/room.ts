import { existsSync, statfsSync } from 'node:fs'
import { CannotRunError } from '../support/errors.js'

const leastBytes = 1_000_000

/** On a full disk tests fail for no fault of the code, and a test that fails at the start is never required again. */
export function ensureRoom(...folders: string[]): void {
  for (const folder of folders.filter((path) => existsSync(path))) {
    const { blocks, bsize, bavail, bfree, files, ffree } = statfsSync(folder)
    const free = bsize * (process.getuid?.() === 0 ? bfree : bavail)
    // Some file systems count nothing.
    if ((blocks > 0 && free < leastBytes) || (files > 0 && ffree === 0))
      throw new CannotRunError(`The disk that holds ${folder} is full. Make room, as with \`tieoff gc\`, then go on.`)
  }
}
