import { existsSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { isRealFolder, listFolder, memoize, readPlainFile } from '../../support/index.js'

const madeByTools = new Set(['node_modules', '__pycache__'])
const partOfVirtualenv =
  /^(pyvenv\.cfg|CACHEDIR\.TAG|\.lock|lib64|(lib|include)\/((python|pypy)[\d.]+t?|site|site-packages)|share\/python-wheels|(bin|Scripts)\/((python|pypy|pip|𝜋thon)[\d.]*[tw]?|(de)?activate(_this)?|pydoc)(\.(exe|bat|ps1|csh|fish|nu|py))?)$/iu

/** What tools own of a folder: all of it, nothing, or the parts of a virtualenv that shares it with other files. */
function findToolPaths(folder: string): string[] {
  if (madeByTools.has(basename(folder))) return [folder]
  if (existsSync(join(folder, 'pyvenv.cfg'))) return findVirtualenvParts(folder)
  return existsSync(join(folder, 'CACHEDIR.TAG')) ? [folder] : []
}

/** Whether all of a folder is installed dependencies or a tool's cache, which are never the agent's work. */
export function isToolFolder(path: string): boolean {
  return findToolPaths(path).includes(path)
}

/** Tells whether a path under `root` is a tool's. Ask about the folders above it first. */
export function createToolPathTest(root: string): (path: string, isFolder: boolean) => boolean {
  const top = resolve(root)
  // In a tracked folder that holds a virtualenv, its parts are asked about one by one.
  const ownedIn = memoize((folder) =>
    existsSync(join(folder, 'pyvenv.cfg')) ? findVirtualenvParts(folder, false) : [],
  )
  return (path, isFolder) => {
    const place = join(top, path)
    if (basename(path) === 'node_modules' || (isFolder && findToolPaths(place).includes(place))) return true
    for (let folder = dirname(place); folder.length >= top.length; folder = dirname(folder)) {
      if (ownedIn(folder).includes(place)) return true
      if (folder === top) break
    }
    return false
  }
}

/** The outermost paths that hold nothing but the virtualenv. */
function findVirtualenvParts(top: string, mayBeWhole = true): string[] {
  let installed: Set<string> | undefined
  const partsAt = (path: string): string[] => {
    const name = relative(top, path)
    if (partOfVirtualenv.test(name) || madeByTools.has(basename(path))) return [path]
    if (name === '.gitignore') return /^(#.*\s+)*\*\s*$/.test(readPlainFile(path)) ? [path] : []
    if (!isRealFolder(path)) {
      installed ??= findInstalledPrograms(top)
      return installed.has(path) ? [path] : []
    }
    // Packages install only into these, so the source beside them need not be searched.
    if (name && !/^(bin|Scripts|lib|include|share|etc|man)(\/|$)/i.test(name)) return []
    const entries = listFolder(path).map((entry) => join(path, entry))
    const parts = entries.flatMap(partsAt)
    return (name || mayBeWhole) && entries.every((entry) => parts.includes(entry)) ? [path] : parts
  }
  return partsAt(top)
}

/** The files that a virtualenv's packages have put outside `site-packages`, such as their programs. */
function findInstalledPrograms(top: string): Set<string> {
  const libs = [...listFolder(join(top, 'lib')).map((name) => `lib/${name}`), 'Lib']
  const paths = libs.flatMap((lib) => {
    const site = join(top, lib, 'site-packages')
    const packages = listFolder(site).filter((name) => name.endsWith('.dist-info'))
    const outside = packages.flatMap((name) => readPlainFile(join(site, name, 'RECORD')).match(/^\.\.\/[^,]+/gm) ?? [])
    return outside.map((path) => join(site, path))
  })
  return new Set(paths)
}
