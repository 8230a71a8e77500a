import { posix } from 'node:path'
import type { ProjectFiles } from '../../runners/index.js'
import { goImports, jvmImports, rustImports } from './compiled.js'
import { includeReaderOf } from './includes.js'
import { javascriptImports } from './javascript.js'
import { pythonImports } from './python.js'
import type { ImportReader } from './reader.js'

const readers: [RegExp, ImportReader][] = [
  [/\.([cm]?[jt]sx?|vue|svelte|astro)$/, javascriptImports],
  [/\.pyi?$/, pythonImports],
  [/\.go$/, goImports],
  [/\.rs$/, rustImports],
  [/\.(java|kt|scala)$/, jvmImports],
]

/** Those of `candidates` that one of `importers` imports directly. */
export async function findImported(
  project: ProjectFiles,
  importers: string[],
  candidates: string[],
): Promise<Set<string>> {
  return new Set((await findImporters(project, importers, candidates)).keys())
}

/**
 * For each imported candidate, the first file that imports it. A candidate need not be among the project's files; an
 * import that one of those satisfies never counts for a candidate outside them.
 */
export async function findImporters(
  project: ProjectFiles,
  importers: string[],
  candidates: string[],
): Promise<Map<string, string>> {
  const [own, wanted] = [new Set(project.files), new Set(candidates)]
  const folders = new Map<string, string[]>()
  for (const path of new Set([...own, ...wanted])) {
    const folder = posix.dirname(path).replace(/^\.$/, '')
    if (!folders.get(folder)?.push(path)) folders.set(folder, [path])
  }
  const found = new Map<string, string>()
  for (const path of wanted.size > 0 ? importers : []) {
    const read = readers.find(([pattern]) => pattern.test(path))?.[1] ?? includeReaderOf(path)
    const text = read && (await project.read(path))
    if (!read || !text) continue
    for (const places of await read({ path, text, project, folders })) {
      const target = places.find((place) => own.has(place)) ?? places.find((place) => wanted.has(place))
      if (target && target !== path && wanted.has(target) && !found.has(target)) found.set(target, path)
    }
  }
  return found
}
