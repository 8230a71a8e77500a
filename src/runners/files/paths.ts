import { posix } from 'node:path'

/** Joins paths of the repository, whose top is `''`. */
export function joinPath(...parts: string[]): string {
  return posix.join(...parts).replace(/^\.\/?$|\/$/, '')
}

export function isOutside(path: string): boolean {
  return /^(\/|\.\.(\/|$))/.test(path)
}

export function isUnder(dir: string, path: string): boolean {
  return dir === '' || path.startsWith(`${dir}/`)
}

export function relativeTo(dir: string, path: string): string {
  return dir === '' ? path : path.slice(dir.length + 1)
}
