import { lstatSync } from 'node:fs'
import { join, posix } from 'node:path'
import picomatch from 'picomatch'
import { listFolder } from '../../support/index.js'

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

/** A glob that matches just this path. */
export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&')
}

/**
 * The paths on disk that a glob matches. `**` stays out of dependencies. It goes through no symlink, which glob
 * libraries do for the fixed start of a pattern: the code under test could point one outside the tree.
 */
export function expandGlob(root: string, glob: string): string[] {
  const visit = (path: string, [part, ...rest]: string[]): string[] => {
    if (part === undefined) return [path]
    if (path !== '' && !lstatSync(join(root, path)).isDirectory()) return []
    if (part === '..') return visit(joinPath(path, part), rest)
    const names = listFolder(join(root, path))
    if (part === '**') {
      const inner = names.filter((name) => name !== 'node_modules' && !name.startsWith('.'))
      const here = visit(path, rest.length > 0 ? rest : ['*'])
      return [...here, ...inner.flatMap((name) => visit(joinPath(path, name), [part, ...rest]))]
    }
    const matches = picomatch(part)
    return names.filter((name) => name === part || matches(name)).flatMap((name) => visit(joinPath(path, name), rest))
  }
  const paths = expandBraces(glob).flatMap((one) => visit('', joinPath(one).split('/').filter(Boolean)))
  return [...new Set(paths)].sort()
}

/** Braces may span folders, so they are spelt out before the glob is split. */
function expandBraces(glob: string): string[] {
  const [, before, list, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(glob) ?? []
  return list === undefined ? [glob] : list.split(',').flatMap((one) => expandBraces(before + one + after))
}

/** Whether a file lies in a folder where projects keep copies of other projects. */
export function isVendored(file: string): boolean {
  return /(^|\/)(vendor(ed)?|_?deps|extern(als?)?|(third|3rd)[_-]?party)\//i.test(file)
}
