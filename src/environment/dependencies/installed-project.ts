import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { z } from 'zod'
import { type EditableInstall, listPythonPrefixes, readEditableInstalls } from '../../sandbox/index.js'
import { isWithin, listFolder, readJson, readPlainFile, realPath, tryOrUndefined } from '../../support/index.js'
import { listSitePackages } from './python.js'

/** How the user's own Python imports the project. Its trees must import it in the same way. */
export interface InstalledProject {
  /** The folders of the project that its modules are imported from. */
  sourceRoots: string[]
  /** Whether an import hook gives a module another name than its folder's, which no search path can do. */
  hasRenames: boolean
  /** The modules of which there is a built copy, and for which the tree has no folder of that name. */
  staleCopies: string[]
}

const origin = z.object({ url: z.string(), dir_info: z.object({ editable: z.boolean().optional() }) })

/** `virtualenv` is the one that the user works in, if any. `paths` are the project's files. */
export function findInstalledProject(root: string, virtualenv: string | undefined, paths: string[]): InstalledProject {
  const isOwn = (path: string) => isWithin(path, root) && !(virtualenv && isWithin(path, virtualenv))
  const sites = virtualenv ? listSitePackages(virtualenv) : []
  const entries = sites.flatMap((site) => listFolder(site).map((name) => ({ name, path: join(site, name) })))
  // Flit installs a link to the module.
  const linked = entries.map(({ name, path }) => ({ module: name.replace(/\.py$/, ''), path }))
  const editable = [...readEditableInstalls(virtualenv ? [virtualenv] : listPythonPrefixes()), ...linked]
    .map((install) => ({ ...install, path: realPath(install.path).replace(/\.py$/, '') }))
    .filter(({ path }) => isOwn(path))
    .map((install) => sourceRootOf({ ...install, path: relative(root, install.path) }))
  // What was built from an ignored folder is a dependency, which no agent can change.
  const isInTree = (place: string) => place === root || paths.some((path) => isWithin(`${root}/${path}`, place))
  const built = entries.flatMap(({ path }) => listCopiedModules(path, (place) => isOwn(place) && isInTree(place)))
  const ofBuilt = built.map((files) => findFolderWithMost(files, paths))
  return {
    sourceRoots: [...new Set([...editable, ...ofBuilt].flatMap((folder) => folder ?? []))],
    hasRenames: editable.includes(undefined),
    staleCopies: built.flatMap(([file = ''], index) => (ofBuilt[index] ? [] : topOf(file))),
  }
}

const topOf = (file: string) => file.replace(/(\/.*|\.py)$/, '')

/** The folder from which `path` is found under the name `inner`. */
function folderAbove(path: string, inner: string): string | undefined {
  if (path === inner) return '.'
  return path.endsWith(`/${inner}`) ? path.slice(0, -inner.length - 1) : undefined
}

function sourceRootOf({ path, module }: EditableInstall): string | undefined {
  return module ? folderAbove(path, module.replaceAll('.', '/')) : path || '.'
}

/** The Python files of a package that `pip install .` has copied from the project, as one list or none. */
function listCopiedModules(distInfo: string, isOwn: (path: string) => boolean): string[][] {
  const from = distInfo.endsWith('.dist-info') ? readJson(join(distInfo, 'direct_url.json'), origin) : undefined
  const source = from && !from.dir_info.editable && tryOrUndefined(() => realPath(fileURLToPath(from.url)))
  const files = source && isOwn(source) && readPlainFile(join(distInfo, 'RECORD')).match(/^\w[^,\n]*\.py(?=,)/gm)
  return files ? [files] : []
}

function findFolderWithMost(files: string[], paths: string[]): string | undefined {
  const counts = new Map<string, number>()
  const sources = paths.filter((path) => path.endsWith('.py'))
  for (const folder of files.flatMap((file) => sources.flatMap((path) => folderAbove(path, file) ?? [])))
    counts.set(folder, (counts.get(folder) ?? 0) + 1)
  return [...counts].sort(([a, inA], [b, inB]) => inB - inA || a.length - b.length)[0]?.[0]
}
