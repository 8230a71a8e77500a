import {
  type ChangeSummary,
  changedPaths,
  countChangedLines,
  createSecretMask,
  type Files,
  findRenames,
  type SecretMask,
  type Store,
  type TreeId,
} from '../../store/index.js'
import { decodeText } from '../../support/index.js'
import { compareDependencies, listsDependencies } from './dependencies.js'

/** The files and dependencies that differ between two trees. A dependency's address may hold a password, hence `mask`. */
export async function summarizeChange(
  store: Store,
  base: TreeId,
  tree: TreeId,
  mask: SecretMask = createSecretMask([]),
): Promise<ChangeSummary> {
  const [before, after] = await Promise.all([store.files(base), store.files(tree)])
  const paths = changedPaths(before, after)
  const mayHaveRenames = paths.some((path) => !before.has(path)) && paths.some((path) => !after.has(path))
  const renames = mayHaveRenames ? await findRenames(store, base, tree) : []
  const oldPaths = new Map(renames.map(({ from, to }) => [to, from]))
  const movedAway = new Set(oldPaths.values())
  const describeFile = (path: string): ChangeSummary['files'][number] => {
    if (oldPaths.has(path)) return { path, status: 'renamed', from: oldPaths.get(path) }
    if (!before.has(path)) return { path, status: 'added' }
    return { path, status: after.has(path) ? 'changed' : 'deleted' }
  }
  const files = paths.filter((path) => !movedAway.has(path)).map(describeFile)

  const read = async (version: Files, path: string) => {
    const entry = version.get(path)
    return entry ? mask(decodeText(await store.read(entry))) : ''
  }
  const dependencies: ChangeSummary['dependencies'] = []
  for (const { path, from = path } of files.filter((file) => listsDependencies(file.path)))
    dependencies.push(...compareDependencies(path, await read(before, from), await read(after, path)))
  return { files, dependencies }
}

/** The summary for the journal, with the change's size. Work that fails may hold a secret in a file's name. */
export async function recordChange(store: Store, base: TreeId, tree: TreeId, mask: SecretMask): Promise<ChangeSummary> {
  const [{ files, dependencies }, lines] = await Promise.all([
    summarizeChange(store, base, tree, mask),
    countChangedLines(store, base, tree),
  ])
  return {
    lines,
    files: files.map(({ path, status, from }) => ({ path: mask(path), status, from: from && mask(from) })),
    dependencies: dependencies.map((dependency) => ({ ...dependency, manifest: mask(dependency.manifest) })),
  }
}
