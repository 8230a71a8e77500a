import { existsSync, readFileSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { quote } from 'shell-quote'
import { findAbsolutePaths, findProgram, homeFolder, temporaryFolders } from '../../sandbox/index.js'
import { isFile, isWithin, outermost, realPath, shellWords } from '../../support/index.js'

const largestScript = 200_000
// Such a file may name any number of paths, and is no script.
const systemData = /^\/(proc|sys|dev|etc)\//
const commonVariable = /^(HOME|PATH|PWD|OLDPWD|TMPDIR|TIEOFF_HOME|_)$/
const leadingWords =
  /^(\s*(?:\w+=\S*\s+)*(?:\S*\b(?:(?:ba|z)?sh|node|python[\d.]*|ruby|perl)\s+)?)([\w.-]*[./][\w./-]*)(?=\s|$)/

/** A command runs in the workspace, so the script that it starts from `folder` gets its full path. */
export function withAbsoluteScript(command: string, folder: string): string {
  return command.replace(leadingWords, (whole, before: string, script: string) =>
    isFile(resolve(folder, script)) ? before + quote([resolve(folder, script)]) : whole,
  )
}

/** The absolute paths among a command's words, as its shell would expand them, and its program if that is on PATH. */
function findNamedPaths(command: string): string[] {
  const words = shellWords(command, process.env)
  const [settings = [], plain = []] = [true, false].map((is) => words.filter((word) => /^[\w-]+=/.test(word) === is))
  const expanded = [...plain, ...settings].map((word) =>
    word.replace(/^[\w-]+=/, '').replace(/^~\//, `${homeFolder()}/`),
  )
  const paths = [
    ...expanded.filter((word) => word.startsWith('/')),
    ...findAbsolutePaths(expanded.filter((word) => !word.startsWith('/'))),
  ]
  const program = plain[0] && findProgram(plain[0])
  return [...new Set([...paths, ...(program ? [program] : [])].map(realPath))]
}

/** The text files that a command names, by their paths. */
export function readScripts(command: string): Map<string, string> {
  const files = findNamedPaths(command).filter(
    (path) => !systemData.test(path) && isFile(path) && statSync(path).size < largestScript,
  )
  const texts = files.map((path) => [path, readFileSync(path, 'utf8')] as const)
  return new Map(texts.filter(([, text]) => !text.includes('\0')))
}

/**
 * What a user's command needs of the folders that an attempt does not otherwise see: the paths that it or its scripts
 * name, directly or by a variable, and each script's folder, unless that is the home folder or /tmp itself.
 */
export function findPathsToLend(command: string, replaced = [...temporaryFolders(), homeFolder()]): string[] {
  const scripts = [...readScripts(command)].filter(([path]) => !isWithin(path, '/usr'))
  const texts = scripts.map(([, text]) => text)
  const words = new Set([command, ...texts].flatMap((text) => text.match(/\w+/g) ?? []))
  const variables = Object.entries(process.env).filter(([name]) => words.has(name) && !commonVariable.test(name))
  const named = [
    ...findNamedPaths(command),
    ...findAbsolutePaths([...texts, ...variables.map(([, value = '']) => value)]),
  ]
  const needed = [
    // A file that is yet to be written, such as a log, needs its folder.
    ...named.map((path) => (existsSync(path) ? path : dirname(path))),
    ...scripts.flatMap(([path, text]) => [dirname(path), ...pathsBesideScript(path, text)]),
  ]
  const isInReplacedFolder = (path: string) => replaced.some((top) => isWithin(path, top)) && !replaced.includes(path)
  const isSetting = (path: string) => path.startsWith(`${homeFolder()}/.`)
  return outermost(needed.filter((path) => isInReplacedFolder(path) && !isSetting(path) && existsSync(path)))
}

/** What a script may reach from its own folder: `$(dirname "$0")/turns`, `./lib.js`, `../turns`. */
function pathsBesideScript(script: string, text: string): string[] {
  const names = text.matchAll(/(?:\.\.\/)+[\w.-]+|(?<=[)}"]\/|\.\/|\$\w+\/)[\w-][\w.-]*|[\w-]+\.[a-z]+\b/g)
  return [...new Set([...names].map(([name]) => name))].map((name) => realPath(resolve(dirname(script), name)))
}
