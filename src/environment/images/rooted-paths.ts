import { closeSync, constants, fstatSync, openSync, readFileSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'
import { tryOrUndefined } from '../../support/index.js'

// Linux's O_PATH, which Node has no name for: it gives a descriptor for a file of any kind without reading it.
const pathOnly = 0o10000000 | constants.O_NOFOLLOW
const mostLinks = 40
const largestText = 10_000_000

/** A path for an open descriptor, which no rename or link can redirect. Child processes can use it too. */
export const descriptorPath = (descriptor: number) => `/proc/${process.pid}/fd/${descriptor}`

/** Opens a file, a folder or a link itself, only to refer to it. Undefined if it is not there. */
export function openPath(path: string | Buffer): number | undefined {
  return tryOrUndefined(() => openSync(path, pathOnly))
}

/**
 * Follows a path's links as a process whose root is `top` would, until `stopsAt` accepts a path. `escapes` is set if
 * one was absolute, or led above `top`. For files that are not on disk, `top` gives the target of a link.
 */
export function resolveInRoot(
  top: string | ((path: string) => string | undefined),
  path: string,
  stopsAt?: (path: string) => boolean,
): { path: string; escapes: boolean } {
  const done: string[] = []
  const left = path.split('/')
  const targetAt = typeof top === 'string' ? (each: string) => readLinkTarget(join(top, each)) : top
  let links = 0
  let escapes = false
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
  return tryOrUndefined(() => readlinkSync(path))
}

/** Opens a path under `top`, and never anything outside it, even while processes there move things about. */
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
