import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { inject } from 'vitest'

/** Writes a map of relative paths to contents. A file that starts with `#!` is made executable. */
export function writeFiles(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 })
  }
}

/** A new folder, removed when the whole test run ends. */
export function makeFolder(files = {}) {
  const root = realpathSync(mkdtempSync(join(inject('temporary'), 't')))
  writeFiles(root, files)
  return root
}
