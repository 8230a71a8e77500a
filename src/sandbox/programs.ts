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
  // Those are mounted back in one by one, and a link cannot be a mount point.
  const replaced = replacedForChecks()
  return entries.map((entry) => (isDisplacedBy(replaced, entry) ? realPath(entry) : entry))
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

const replacedForChecks = () => [...temporaryFolders(), '/run']

/** Whether a path exists in one of the folders that the sandbox replaces. */
function isDisplacedBy(replaced: string[], path: string): boolean {
  return !replaced.includes(path) && replaced.some((folder) => isWithin(path, folder)) && existsSync(path)
}

/** The toolchains that lie in such a folder. Checks need to see them, and the agent must not change them. */
export function findToolsIn(replaced = replacedForChecks()): string[] {
  const isDisplaced = (path: string) => isDisplacedBy(replaced, path)
  const folders = [...searchPath(), dirname(process.execPath)].filter(isDisplaced)
  const linked = folders.flatMap((folder) => listFolder(folder).map((name) => dirname(realPath(join(folder, name)))))
  const variables = ['NODE_PATH', 'PYTHONPATH', 'GOPATH', 'CARGO_HOME', 'RUSTUP_HOME', 'JAVA_HOME']
  const installations = [...new Set([...folders, ...linked])].map(installationOf).filter(isDisplaced)
  return [
    ...new Set([
      ...installations,
      ...findMentionedTemporaryPaths(
        variables.map((name) => process.env[name] ?? ''),
        replaced,
      ),
    ]),
  ]
}

/** The absolute paths that some texts mention and that lie in such a folder. */
export function findMentionedTemporaryPaths(texts: string[], replaced = replacedForChecks()): string[] {
  return findAbsolutePaths(texts).filter((path) => isDisplacedBy(replaced, path))
}

/** The absolute paths that some texts mention, free of links. */
export function findAbsolutePaths(texts: string[]): string[] {
  const paths = texts.flatMap((text) => text.match(/(?<![\w.}/-])\/[^\s:;'"`|&<>()]+/g) ?? [])
  return [...new Set(paths.map(realPath))]
}

/** The folder that a `bin` folder's programs need in order to run. */
function installationOf(folder: string): string {
  const parent = dirname(folder)
  return basename(parent) === 'node_modules' || existsSync(join(parent, 'lib')) ? parent : folder
}
