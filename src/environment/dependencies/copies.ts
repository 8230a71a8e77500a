import { constants, cpSync, existsSync, lstatSync } from 'node:fs'
import { basename, join, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { withoutLogins } from '../../sandbox/index.js'
import { isRepository, listUntracked } from '../../store/index.js'
import {
  CannotRunError,
  decodeText,
  isFile,
  isRealFolder,
  listFolder,
  makeParents,
  messageOf,
  parentsOf,
  readOrEmpty,
  readPlainFile,
  realPath,
  removePath,
  writeUnder,
} from '../../support/index.js'
import { isDotenvFile, withoutVariables } from '../dotenv.js'
import type { SetupConfig } from '../runtime.js'

/** A project's own files of logins, by their name in `allow`. */
const loginFiles = {
  registries: /(^|\/)(\.(npmrc|yarnrc(\.yml)?|pypirc)|bunfig\.toml|pip\.conf|uv\.toml)(~|\.\w+)?$/,
  netrc: /(^|\/)[._]netrc$/,
}

/** The untracked files and folders of the checkout that the plan's `copy` names. Tracked ones are in the tree already. */
export async function findCopies(root: string, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return []
  const specs = patterns.map((pattern) => `:(${existsSync(join(root, pattern)) ? 'literal' : 'glob'})${pattern}`)
  const listed = await listUntracked(root, ['--', ...specs])
  // Git names a whole untracked folder where the plan names only something inside it.
  const isMatch = picomatch(patterns, { dot: true })
  const isNamed = (path: string) => [...parentsOf(path), path].some((part) => patterns.includes(part) || isMatch(part))
  const findNamed = (path: string): string[] => {
    if (isNamed(path)) return [path]
    if (!isRealFolder(join(root, path)) || isRepository(join(root, path))) return []
    return listFolder(join(root, path)).flatMap((name) => findNamed(`${path}/${name}`))
  }
  return listed.flatMap(findNamed).sort()
}

/** Copies them into a tree, over whatever is there. */
export function copyInto({ root, copies, sealed, env }: SetupConfig, folder: string): void {
  const barred = new Set(sealed.map((path) => realPath(resolve(root, path))))
  // A clone that the plan names itself, or an installed package, is wanted, unless it is a checkout of this project.
  const isNested = (source: string, top: string) =>
    lstatSync(source).isDirectory() &&
    isRepository(source) &&
    ((source !== top && !source.split('/').includes('node_modules')) || holdsProject(source))
  const holdsProject = (source: string) =>
    /\/worktrees\//.test(readPlainFile(join(source, '.git'))) ||
    !existsSync(join(source, '.git')) ||
    sealed.some((path) => existsSync(join(source, relative(root, resolve(root, path)))))
  for (const path of copies.filter((copy) => existsSync(join(root, copy)))) {
    makeParents(folder, path)
    removePath(join(folder, path))
    try {
      const top = realPath(join(root, path))
      cpSync(top, join(folder, path), {
        recursive: true,
        verbatimSymlinks: true,
        mode: constants.COPYFILE_FICLONE,
        filter: (source) => !barred.has(source) && basename(source) !== '.git' && !isNested(source, top),
      })
      if (isDotenvFile(path)) dropVariables(folder, path, Object.keys(env))
    } catch (error) {
      throw new CannotRunError(`Could not copy ${path}, which the plan's \`copy\` names: ${messageOf(error)}`)
    }
  }
}

/** Some loaders let a .env file win over the environment, and its address may be that of the user's own database. */
function dropVariables(folder: string, path: string, names: string[]): void {
  if (!isFile(join(folder, path))) return
  const text = decodeText(readOrEmpty(join(folder, path)))
  const rest = withoutVariables(text, names)
  if (rest !== text) writeUnder(folder, path, rest)
}

/** Takes the logins to registries out of a tree's copies. Only `setup` has those, unless `allow` names them. */
export function withholdLogins({ copies }: SetupConfig, folder: string, allow: string[]): void {
  for (const path of copies) {
    const owner = Object.entries(loginFiles).find(([, pattern]) => pattern.test(path))?.[0]
    const target = join(realPath(folder), path)
    // `setup` may have put a link in the way.
    if (!owner || allow.includes(owner) || realPath(target) !== target) continue
    const text = readPlainFile(target)
    const shown = withoutLogins(text, path)
    if (shown !== text) writeUnder(folder, path, shown)
  }
}
