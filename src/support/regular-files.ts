import { lstatSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { realPath } from './paths.js'

// These read folders that sandboxed code has written to, while tieoff is outside the sandbox: no link may be followed.

export const maxOutputBytes = 100_000_000

export function isRegularFile(root: string, path: string): boolean {
  const file = join(root, path)
  return realPath(file) === join(realPath(root), path) && lstatSync(file, { throwIfNoEntry: false })?.isFile() === true
}

export function readRegularFile(root: string, path: string): Buffer | undefined {
  const file = join(root, path)
  return isRegularFile(root, path) && lstatSync(file).size <= maxOutputBytes ? readFileSync(file) : undefined
}
