import { isUtf8 } from 'node:buffer'
import { lstatSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expandPattern } from '../../plan/index.js'
import { realPath, writeUnder } from '../../support/index.js'
import type { StoredFile } from '../format.js'

// The code under test has written to these folders, and tieoff is outside the sandbox: no link may be followed.

export const maxBytes = 100_000_000

export function readStoredFile(path: string, file: string): StoredFile {
  const bytes = readFileSync(file)
  const encoding = isUtf8(bytes) ? 'utf8' : 'base64'
  return { path, text: bytes.toString(encoding), encoding }
}

function isRegularFile(root: string, path: string): boolean {
  const file = join(root, path)
  return realPath(file) === join(realPath(root), path) && lstatSync(file, { throwIfNoEntry: false })?.isFile() === true
}

export function readRegularFile(root: string, path: string): Buffer | undefined {
  const file = join(root, path)
  return isRegularFile(root, path) && lstatSync(file).size <= maxBytes ? readFileSync(file) : undefined
}

/** The files that these paths, folders and globs name. */
export function listMatchingFiles(root: string, patterns: string[]): string[] {
  const paths = patterns.flatMap((pattern) => [...expandPattern(root, pattern)].map(({ path }) => path))
  return [...new Set(paths)].filter((path) => isRegularFile(root, path)).sort()
}

/** Writes the files that differ. */
export function restoreFiles(root: string, contents: StoredFile[]): void {
  for (const { path, text, encoding } of contents) {
    const bytes = Buffer.from(text, encoding)
    if (readRegularFile(root, path)?.equals(bytes)) continue
    writeUnder(root, path, bytes, text.startsWith('#!') ? 0o755 : 0o644)
  }
}
