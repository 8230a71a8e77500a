import { accessSync, constants, existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path'
import { isWithin, listFolder, realPath } from '../support/index.js'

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
  const linked = folders.flatMap((folder) => listFolder(folder).map((name) => dirname(realPath(join(folder, name)))))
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
