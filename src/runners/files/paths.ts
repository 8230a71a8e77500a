import { existsSync, lstatSync } from 'node:fs'
import { join, posix } from 'node:path'
import picomatch from 'picomatch'
import { listFolder } from '../../support/index.js'
import type { ProjectFiles } from '../runner.js'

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

/** One folder of a project, as a project of its own. A file keeps the text that it had when first read. */
export function projectSubfolder(project: ProjectFiles, dir: string): ProjectFiles {
  const texts = new Map<string, Promise<string | undefined>>()
  return {
    files: project.files.filter((file) => isUnder(dir, file)).map((file) => relativeTo(dir, file)),
    read(path) {
      const text = texts.get(path) ?? project.read(joinPath(dir, path))
      texts.set(path, text)
      return text
    },
  }
}

/** The paths on disk that a glob matches. It goes through no symlink, and `**` stays out of dependencies. */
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
  const paths = alternatives(glob).flatMap((one) => visit('', joinPath(one).split('/').filter(Boolean)))
  return [...new Set(paths)].sort()
}

/** Spells out braces, which may span folders. */
function alternatives(glob: string): string[] {
  const [, before, list, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(glob) ?? []
  return list === undefined ? [glob] : list.split(',').flatMap((one) => alternatives(before + one + after))
}

/** Whether `dir` is a real folder under `root`, with no symlink on the way. */
export function hasFolder(root: string, dir: string): boolean {
  const parts = dir.split('/').filter(Boolean)
  return parts.every((_, index) => {
    const path = join(root, ...parts.slice(0, index + 1))
    return existsSync(path) && lstatSync(path).isDirectory()
  })
}
