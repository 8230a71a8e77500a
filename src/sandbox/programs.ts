import { accessSync, constants, existsSync, lstatSync, readlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path'
import { isWithin, listFolder, parentsOf, realPath, tryOrUndefined } from '../support/index.js'

/** The folders that every program shares for temporary files. */
export function temporaryFolders(): string[] {
  return [...new Set(['/tmp', '/var/tmp', tmpdir()].map(realPath))].filter((path) => existsSync(path))
}

export function searchPath(): string[] {
  const entries = (process.env.PATH ?? '').split(delimiter).filter((entry) => isAbsolute(entry))
  // An entry in a folder that the sandbox replaces is mounted back in, and a link cannot be a mount point.
  const replaced = listReplacedFolders()
  return entries.map((entry) => (existsBelow(replaced, entry) ? realPath(entry) : entry))
}

export function findProgram(name: string): string | undefined {
  return searchPath()
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK)
        return true
      } catch {
        return false
      }
    })
}

const listReplacedFolders = () => [...temporaryFolders(), '/run']

/** Whether a path exists in one of the folders that the sandbox replaces. */
function existsBelow(replaced: string[], path: string): boolean {
  return !replaced.includes(path) && replaced.some((folder) => isWithin(path, folder)) && existsSync(path)
}

/** The toolchains in folders that the sandbox replaces. Checks need to see them, and the agent must not change them. */
export function findToolsIn(replaced = listReplacedFolders()): string[] {
  const isInReplaced = (path: string) => existsBelow(replaced, path)
  const folders = [...searchPath(), dirname(process.execPath)].filter(isInReplaced)
  // Each link on the way to a program is needed too.
  const hops = folders.flatMap((folder) => listFolder(folder).flatMap((name) => followLinks(join(folder, name))))
  const linked = hops.map((path) => dirname(firstLinkIn(path) ?? path))
  const variables = ['NODE_PATH', 'PYTHONPATH', 'GOPATH', 'CARGO_HOME', 'RUSTUP_HOME', 'JAVA_HOME']
  const installations = [...new Set([...folders, ...linked])].map(findInstallation).filter(isInReplaced)
  const values = variables.map((name) => process.env[name] ?? '')
  return [...new Set([...installations, ...findMentionedTemporaryPaths(values, replaced)])]
}

/** The absolute paths that some texts mention and that lie in a folder which the sandbox replaces. */
export function findMentionedTemporaryPaths(texts: string[], replaced = listReplacedFolders()): string[] {
  return findAbsolutePaths(texts).filter((path) => existsBelow(replaced, path))
}

export const absolutePath = /(?<![\w.}/-])\/[^\s:;'"`|&<>()]+/g

/** The absolute paths that some texts mention, free of links. */
export function findAbsolutePaths(texts: string[]): string[] {
  const paths = texts.flatMap((text) => text.match(absolutePath) ?? [])
  return [...new Set(paths.map(realPath))]
}

/** The folder that a `bin` folder's programs need in order to run. */
function findInstallation(folder: string): string {
  const parent = dirname(folder)
  return basename(parent) === 'node_modules' || existsSync(join(parent, 'lib')) ? parent : folder
}

/** A path, and each path that it passes through as its links are followed. */
export function followLinks(path: string): string[] {
  const paths = [resolve(path)]
  if (realPath(path) === path) return paths
  try {
    for (const current of paths) {
      const link = firstLinkIn(current)
      if (link && paths.length < 40) paths.push(resolve(dirname(link), readlinkSync(link), relative(link, current)))
    }
  } catch {
    // The user cannot follow the path any further either.
  }
  return paths
}

function firstLinkIn(path: string): string | undefined {
  return [...parentsOf(path), path].find((place) =>
    tryOrUndefined(() => lstatSync(place, { throwIfNoEntry: false }))?.isSymbolicLink(),
  )
}
