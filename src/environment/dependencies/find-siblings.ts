import { existsSync, lstatSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { isSecretFile, readStamp } from '../../store/index.js'
import {
  hashOf,
  isFile,
  isWithin,
  listFolder,
  outermost,
  parentsOf,
  readPlainFile,
  realPath,
} from '../../support/index.js'
import { isManifest } from './inputs.js'

/** A package outside the repository that the project depends on by a relative path. */
export interface Sibling {
  /** Its path from the top of the project, such as `../rates`. */
  path: string
  /** What is copied of it, parents first. A `node_modules` stands for all that it holds. */
  entries: string[]
  /** Changes when one of those does. */
  stamp: string
}

// A whole value, so that a script such as `cd ../deploy && make` names no dependency.
const declaredPath =
  /(?<=^[ \t]*(?:- )?|["'>]|\b(?:file|link|portal):|(?:-e|--editable|=>|use)[ \t]+)(?:\.\/)?(?:\.\.\/)+[^\s"'<>[\]#,;]*(?=[ \t]*(?:["'<[#,;]|\/\/|\r?$))/gm
const mentionedPath = /(?<![\w./-])(\.\.\/)+[^\s"'[:;&|)]+/g
const packageFile =
  /^(package\.json|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml|composer\.json|pom\.xml|.*\.gemspec)$/
const archive = /\.(tgz|tar\.gz|whl|jar)$/
const lockFile = /\.lockb?$|-lock\.\w+$|go\.sum$/
// A larger file in a package is data, and each tree would get a copy of it.
const largestFile = 100_000_000

export const declaresDependencies = (path: string) => isManifest(path) && !lockFile.test(path)

/** What names a project's dependencies. It must be the user's: an agent that could name a folder would get to read it. */
interface Declarations {
  /** The text of each, by its path. */
  manifests: Map<string, string>
  setup?: string
  env: Record<string, string>
}

/** The packages outside `root` that are declared, and those that they declare in turn. Nothing that is `hidden` is taken. */
export function findSiblings(root: string, { manifests, setup = '', env }: Declarations, hidden: string[]): Sibling[] {
  const namedBy = (file: string, text: string) =>
    (text.match(declaredPath) ?? []).map((path) => resolve(dirname(file), path))
  // For a command that runs in `web`, `../api` is a folder of the project.
  const isOutside = (path: string) => !existsSync(join(root, path.replace(/^(\.\.\/)+/, '')))
  const placesIn = (text: string) =>
    (text.match(mentionedPath) ?? []).filter(isOutside).map((path) => resolve(root, path))
  // A variable may name plain data too.
  const ofEnv = Object.values(env).flatMap(placesIn)
  const places = new Set([
    ...[...manifests].flatMap(([path, text]) => namedBy(join(root, path), text)),
    ...placesIn(setup),
    ...ofEnv,
  ])
  const isHidden = (path: string) => hidden.some((folder) => isWithin(path, folder))
  const found = new Map<string, string[]>()
  for (const place of places) {
    const real = realPath(place)
    if (isWithin(place, root) || isWithin(root, real) || isHidden(real)) continue
    if (!(ofEnv.includes(place) ? existsSync(real) : isPackage(real))) continue
    const isLarge = (entry: string) =>
      (lstatSync(join(real, entry), { throwIfNoEntry: false })?.size ?? 0) > largestFile
    const entries = listEntries(real, '', isHidden).filter(
      (entry) => !entry || ofEnv.includes(place) || !isLarge(entry),
    )
    found.set(place, entries)
    for (const file of entries.filter(declaresDependencies))
      for (const next of namedBy(join(place, file), readPlainFile(join(real, file)))) places.add(next)
    const workspace = findCargoWorkspace(place)
    if (workspace && !isWithin(root, dirname(workspace))) found.set(workspace, [''])
  }
  return outermost([...found.keys()]).map((place) => {
    const entries = found.get(place) ?? []
    const stamp = hashOf(entries.map((entry) => [entry, readStamp(join(realPath(place), entry))]))
    return { path: relative(root, place), entries, stamp }
  })
}

function isPackage(path: string): boolean {
  return isFile(path) ? archive.test(path) : listFolder(path).some((name) => packageFile.test(name))
}

/** A crate may inherit its version and dependencies from the manifest of the workspace around it. */
function findCargoWorkspace(crate: string): string | undefined {
  if (!/\bworkspace\s*=\s*true/.test(readPlainFile(join(crate, 'Cargo.toml')))) return undefined
  const manifests = parentsOf(crate).map((folder) => join(folder, 'Cargo.toml'))
  return manifests.findLast((path) => /^\[workspace[\].]/m.test(readPlainFile(path)))
}

/** Ignored files count, since a package is often used through what its build made. Hidden folders and caches do not. */
function listEntries(top: string, entry: string, isHidden: (path: string) => boolean): string[] {
  const place = join(top, entry)
  const stats = lstatSync(place, { throwIfNoEntry: false })
  if (!stats || isHidden(place) || /^(\.git|__pycache__)$/.test(basename(entry))) return []
  if (stats.isSymbolicLink() || basename(entry) === 'node_modules') return [entry]
  if (!stats.isDirectory()) return stats.isFile() && !(entry && isSecretFile(top, entry)) ? [entry] : []
  const isTools = ['pyvenv.cfg', 'CACHEDIR.TAG'].some((name) => existsSync(join(place, name)))
  // A worktree inside it is no part of the package.
  const isWorktree = /\/worktrees\//.test(readPlainFile(join(place, '.git')))
  if (entry && (isTools || isWorktree || basename(entry).startsWith('.'))) return []
  return [entry, ...listFolder(place).flatMap((name) => listEntries(top, join(entry, name), isHidden))]
}
