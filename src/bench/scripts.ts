import { existsSync, readFileSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { parse } from 'shell-quote'
import { homeFolder } from '../sandbox/home.js'
import { pathsIn, temporaryFolders } from '../sandbox/tools.js'
import { isWithin, realPath } from '../support/paths.js'

const largestScript = 200_000
const everyonesVariable = /^(HOME|PATH|PWD|OLDPWD|TMPDIR|TIEOFF_HOME|_)$/

/** The words of a command that are absolute paths, as its shell would expand them. */
function pathsOf(command: string): string[] {
  const words = parse(command, process.env).flatMap((word) => (typeof word === 'string' ? word : []))
  const expanded = words.map((word) => word.replace(/^[\w-]+=/, '').replace(/^~\//, `${homeFolder()}/`))
  return [...new Set([...expanded.filter((word) => word.startsWith('/')).map(realPath), ...pathsIn([command])])]
}

/** The text of each file that a command names, by its path. */
export function scriptsOf(command: string): Map<string, string> {
  const isScript = (path: string) => existsSync(path) && statSync(path).isFile() && statSync(path).size < largestScript
  return new Map(
    pathsOf(command)
      .filter(isScript)
      .map((path) => [path, readFileSync(path, 'utf8')]),
  )
}

/**
 * What a user's command needs of the folders that an attempt does not otherwise see: the paths that it or its scripts
 * name, directly or by a variable, and each script's folder, unless that is the home folder or /tmp itself.
 */
export function pathsLentTo(command: string): string[] {
  const replaced = [...temporaryFolders(), homeFolder()]
  const scripts = scriptsOf(command)
  const words = new Set([command, ...scripts.values()].flatMap((text) => text.match(/\w+/g) ?? []))
  const variables = Object.entries(process.env).filter(([name]) => words.has(name) && !everyonesVariable.test(name))
  const named = [...pathsOf(command), ...pathsIn([...scripts.values(), ...variables.map(([, value = '']) => value)])]
  // A file that is yet to be written, such as a log, needs its folder.
  const places = [
    ...named.map((path) => (existsSync(path) ? path : dirname(path))),
    ...[...scripts.keys()].map(dirname),
  ]
  const isInside = (path: string) => replaced.some((top) => isWithin(path, top)) && !replaced.includes(path)
  const isSetting = (path: string) => path.startsWith(`${homeFolder()}/.`)
  return [...new Set(places)].filter((path) => isInside(path) && !isSetting(path) && existsSync(path))
}
