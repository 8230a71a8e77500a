import { existsSync, mkdirSync, statSync } from 'node:fs'
import { basename, join, relative, resolve } from 'node:path'
import { type Files, git, overlayFiles, plainGitEnv, type Store, visitFolder } from '../../../store/index.js'
import { CannotRunError, emptyFolder, isWithin, listFolder } from '../../../support/index.js'
import { findLentVirtualenv } from '../../../test-environment/index.js'
import { type LoadedChain, loadChain } from '../../config/chains.js'
import type { ChainBundle } from '../messages.js'
import { writeTreeOfReferenced } from './checkpoint.js'

/** Puts a chain's files into the store, so that the workers need no copy of their own. `tree` leads to all of them. */
export async function packChain(chain: LoadedChain, store: Store): Promise<{ bundle: ChainBundle; tree: string }> {
  const { path, key, start } = chain
  const copy = await (statSync(path).isDirectory() ? storeFolder(path, store) : storePlan(chain, store))
  const bundle = { path, key, start, copy, hostTools: chain.task?.hostTools }
  return { bundle, tree: await writeTreeOfReferenced(store, JSON.stringify([bundle, chain.references])) }
}

async function storeFolder(path: string, store: Store): Promise<ChainBundle['copy']> {
  const [paths, folders]: [string[], string[]] = [[], []]
  visitFolder(path, (inner, stats) => {
    if (basename(inner) === '.git') return false
    if (stats.isFile() || stats.isSymbolicLink()) paths.push(inner)
    else if (stats.isDirectory() && listFolder(join(path, inner)).length === 0) folders.push(inner)
    return true
  })
  return { files: await store.write(await store.capture(path, paths)), folders, root: basename(path), entry: '' }
}

/** Copied files, such as `.env`, are never stored, so a plan that has some needs its checkout. */
async function storePlan({ project, start }: LoadedChain, store: Store): Promise<ChainBundle['copy']> {
  const { root, plan, copies } = project
  const paths = [plan.path, ...plan.sealed.map((path) => resolve(root, path))]
  const borrowsFiles = copies.length > 0 || findLentVirtualenv(root, plan.chain.settings)
  if (borrowsFiles || !paths.every((path) => isWithin(path, root))) return undefined
  const entries = await store.addFiles(paths)
  const sealed: Files = new Map(paths.map((path, index) => [relative(root, path), entries[index] ?? '']))
  const files = await store.write(overlayFiles(await store.files(start.tree), sealed))
  return { files, folders: [], root: basename(root), entry: relative(root, plan.path) }
}

/** Reads a chain on a worker, from a copy that it makes in `folder`. */
export async function unpackChain(
  bundle: ChainBundle,
  store: Store,
  folder: string,
  out: string,
): Promise<LoadedChain> {
  const { copy, key, start } = bundle
  let { path } = bundle
  if (copy) {
    const root = emptyFolder(join(folder, copy.root))
    await store.extract(await store.files(copy.files), root)
    for (const inner of copy.folders) mkdirSync(join(root, inner), { recursive: true })
    if (copy.entry) await git(['init', '--quiet'], { cwd: root, env: plainGitEnv })
    path = join(root, copy.entry)
  } else if (!existsSync(path)) {
    throw new CannotRunError(
      `${path} uses files that are never stored, such as .env or node_modules. Put its checkout at the same path on every worker.`,
    )
  }
  const chain = await loadChain(path, store, out, bundle)
  if (chain.key === key) return { ...chain, start }
  const advice = copy ? 'Replace any link that leads out of it with a copy.' : 'Bring that checkout up to date.'
  throw new CannotRunError(`${bundle.path} does not read the same on this worker. ${advice}`)
}
