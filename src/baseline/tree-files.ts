import { isUtf8 } from 'node:buffer'
import { lstatSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expand } from '../chain/files.js'
import { makeParents, realPath, removePath } from '../support/paths.js'
import type { Content } from './baseline.js'

// The code under test has written to these folders, and tieoff is outside the sandbox: no link may be followed.

export const mostBytes = 100_000_000

export function contentOf(path: string, file: string): Content {
  const bytes = readFileSync(file)
  const encoding = isUtf8(bytes) ? 'utf8' : 'base64'
  return { path, text: bytes.toString(encoding), encoding }
}

function isPlainFile(root: string, path: string): boolean {
  const file = join(root, path)
  return realPath(file) === join(realPath(root), path) && lstatSync(file, { throwIfNoEntry: false })?.isFile() === true
}

export function readPlain(root: string, path: string): Buffer | undefined {
  const file = join(root, path)
  return isPlainFile(root, path) && lstatSync(file).size <= mostBytes ? readFileSync(file) : undefined
}

/** The files that these paths, folders and globs name. */
export function filesNamed(root: string, patterns: string[]): string[] {
  const paths = patterns.flatMap((pattern) => [...expand(root, pattern)].map(({ path }) => path))
  return [...new Set(paths)].filter((path) => isPlainFile(root, path)).sort()
}

/** Writes the files that differ. */
export function lay(root: string, contents: Content[]): void {
  for (const { path, text, encoding } of contents) {
    const bytes = Buffer.from(text, encoding)
    if (readPlain(root, path)?.equals(bytes)) continue
    makeParents(root, path)
    removePath(join(root, path))
    writeFileSync(join(root, path), bytes, { mode: text.startsWith('#!') ? 0o755 : 0o644 })
  }
}
