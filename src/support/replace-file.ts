import { accessSync, chmodSync, constants, existsSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { realPath } from './paths.js'

/** Writes one of the user's files whole or not at all, so that a full disk cannot empty it. Its mode and any link to it stay. */
export function replaceFile(typed: string, content: Buffer | string): void {
  const path = realPath(typed)
  const draft = `${path}.${process.pid}.new`
  const exists = existsSync(path)
  if (exists) accessSync(path, constants.W_OK)
  try {
    writeFileSync(draft, content)
    if (exists) chmodSync(draft, statSync(path).mode)
    renameSync(draft, path)
  } finally {
    rmSync(draft, { force: true })
  }
}
