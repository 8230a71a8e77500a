import { isUtf8 } from 'node:buffer'
import { readFileSync } from 'node:fs'
import { expandPattern } from '../../plan/index.js'
import { isRegularFile, readRegularFile, writeUnder } from '../../support/index.js'
import type { StoredFile } from '../format.js'

export function readStoredFile(path: string, file: string): StoredFile {
  const bytes = readFileSync(file)
  const encoding = isUtf8(bytes) ? 'utf8' : 'base64'
  return { path, text: bytes.toString(encoding), encoding }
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
