import { closeSync, constants, fstatSync, openSync, readFileSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'

// Linux's O_PATH, which Node has no name for: it holds a file of any kind without opening it.
const holdOnly = 0o10000000 | constants.O_NOFOLLOW
const mostLinks = 40
const largestText = 10_000_000

/** A name for a held file that no rename or link can lead elsewhere. Child processes can use it too. */
export const descriptorPath = (descriptor: number) => `/proc/${process.pid}/fd/${descriptor}`

/** Takes hold of a file, folder or link itself. Undefined if it is not there. */
export function openPath(path: string | Buffer): number | undefined {
  try {
    return openSync(path, holdOnly)
  } catch {
    return undefined
  }
}

/**
 * Follows a path's links as a process whose root is `top` would, as far as a place that `stopsAt`. `escapes` tells that
 * one was absolute, or led above `top`. For files that are not on disk, `top` gives the target of a link.
 */
export function resolveInRoot(
  top: string | ((path: string) => string | undefined),
  path: string,
  stopsAt?: (path: string) => boolean,
): { path: string; escapes: boolean } {
  const [done, left] = [[] as string[], path.split('/')]
  const targetAt = typeof top === 'string' ? (each: string) => readLinkTarget(join(top, each)) : top
  let [links, escapes] = [0, false]
  for (let name = left.shift(); name !== undefined; name = left.shift()) {
    if (name === '..') escapes = done.pop() === undefined || escapes
    if (['', '.', '..'].includes(name)) continue
    if (stopsAt?.(join('/', ...done, name))) return { path: join('/', ...done, name), escapes }
    const target = links < mostLinks ? targetAt(join('/', ...done, name)) : undefined
    if (target === undefined) {
      done.push(name)
      continue
    }
    escapes ||= ++links === mostLinks || target.startsWith('/')
    if (target.startsWith('/')) done.length = 0
    left.unshift(...target.split('/'))
  }
  return { path: `/${done.join('/')}`, escapes }
}

export function readLinkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path)
  } catch {
    return undefined
  }
}

/** Takes hold of a path under `top`, and never of anything outside it, even while processes there move things about. */
export function openInRoot(top: string, path: string): number | undefined {
  let held = openPath(top)
  for (const name of resolveInRoot(top, path).path.split('/').filter(Boolean)) {
    if (held === undefined) break
    const next = fstatSync(held).isDirectory() ? openPath(`${descriptorPath(held)}/${name}`) : undefined
    closeSync(held)
    held = next
  }
  return held
}

/** The contents of a plain file under `top`. */
export function readInRoot(top: string, path: string): Buffer | undefined {
  const held = openInRoot(top, path)
  if (held === undefined) return undefined
  try {
    const stats = fstatSync(held)
    return stats.isFile() && stats.size <= largestText ? readFileSync(descriptorPath(held)) : undefined
  } catch {
    return undefined
  } finally {
    closeSync(held)
  }
}
