import { type BigIntStats, chmodSync, lstatSync, readdirSync } from 'node:fs'
import { CannotRunError, tryOrUndefined } from '../../support/index.js'

/**
 * Visits all that lies in a folder, never through a link. It enters a subfolder only if `visit` returns true. A name
 * that is not UTF-8 is an error, unless `maySkip` allows it.
 */
export function visitFolder(
  root: string,
  visit: (path: string, stats: BigIntStats) => boolean,
  maySkip?: (path: string) => boolean,
): void {
  const enter = (prefix: string) => {
    for (const name of readdirSync(`${root}/${prefix}`)) {
      const path = prefix + name
      const stats = lstatSync(`${root}/${path}`, { bigint: true, throwIfNoEntry: false })
      if (!stats && name.includes('\uFFFD') && !maySkip?.(path)) {
        throw new CannotRunError(`The name of ${root}/${path} is not valid UTF-8. Rename or remove the file.`)
      }
      if (!stats || !visit(path, stats) || !stats.isDirectory()) continue
      // Sandboxed code may have taken its owner's rights away.
      if ((stats.mode & 0o700n) !== 0o700n) chmodSync(`${root}/${path}`, 0o755)
      enter(`${path}/`)
    }
  }
  if ((lstatSync(root).mode & 0o700) !== 0o700) chmodSync(root, 0o755)
  enter('')
}

/** Changes whenever the file does: no program can set the change time back. */
export function stampOf({ ctimeNs, ino, size }: BigIntStats): string {
  return `${ctimeNs}:${ino}:${size}`
}

export function readStamp(path: string): string | undefined {
  return tryOrUndefined(() => stampOf(lstatSync(path, { bigint: true })))
}
