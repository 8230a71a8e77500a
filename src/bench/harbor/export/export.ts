import { existsSync, mkdtempSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import { isChainFolder } from '../../../plan/index.js'
import { filterFiles, Store, secretValues } from '../../../store/index.js'
import { InputError, isWithin, parentsOf, realPath, removePath } from '../../../support/index.js'
import { findChains, type LoadedChain, loadChain } from '../../config/chains.js'
import { ensureExportable } from './refusals.js'
import { buildTaskFiles } from './task-files.js'
import { ensureFree, markerName, writeTask } from './write-task.js'

export interface HarborOptions {
  /** Gets a folder for each chain. */
  out: string
  /** The base image, in place of the official one for the project's language. */
  image?: string
}

export interface HarborExport {
  tasks: string[]
  warnings: string[]
}

/** Writes the chains at some paths as Harbor's multi-step tasks. It runs nothing, and writes nothing unless all can be. */
export async function exportHarbor(paths: string[], options: HarborOptions): Promise<HarborExport> {
  const out = resolveOut(options.out)
  if (options.image !== undefined && !/^\w[\w./:@-]*$/.test(options.image))
    throw new InputError(`--image ${options.image} is not an image's name. Give one such as debian:trixie.`)
  const found = findChains(paths).filter((path) => !existsSync(join(path, 'task.toml')))
  if (found.length === 0)
    throw new InputError(
      `${paths.join(', ')} holds only Harbor tasks. Give a mined chain, a folder of them, or a plan.`,
    )
  const store = new Store(mkdtempSync(join(tmpdir(), 'tieoff-export-')))
  try {
    const chains: LoadedChain[] = []
    for (const path of found) {
      const loaded = await withoutExports(await loadChain(path, store, out), store)
      ensureExportable(loaded.project, options.image !== undefined)
      const name = freeName(loaded.name, chains)
      ensureFree(join(out, name))
      chains.push({ ...loaded, name })
    }
    for (const chain of chains) writeTask(join(out, chain.name), await buildTaskFiles(chain, store, options.image))
    return {
      tasks: chains.map(({ name }) => join(out, name)),
      warnings: chains.flatMap((chain) => exportWarnings(chain, out)),
    }
  } finally {
    removePath(store.folder)
  }
}

function resolveOut(typed: string): string {
  const out = realPath(resolve(typed))
  const ancestors = [...parentsOf(out), out]
  const file = ancestors.find((path) => existsSync(path) && !statSync(path).isDirectory())
  if (file) throw new InputError(`${file} is a file. Give --out a folder.`)
  if (ancestors.some(isChainFolder)) throw new InputError(`--out ${typed} lies in a chain. Give a folder outside it.`)
  return out
}

/** An earlier export in a plan's repository holds the sealed checks, which must not reach the agent's image. */
async function withoutExports(loaded: LoadedChain, store: Store): Promise<LoadedChain> {
  const files = await store.files(loaded.start.tree)
  const exports = [...files.keys()].filter((path) => basename(path) === markerName).map(dirname)
  const tree = await store.write(filterFiles(files, (path) => !exports.some((folder) => isWithin(path, folder))))
  return { ...loaded, start: { ...loaded.start, tree } }
}

/** A name that Harbor accepts, and that no other task of this export has. */
function freeName(wanted: string, others: LoadedChain[]): string {
  const words = wanted.match(/[a-z0-9]+(?:[._][a-z0-9]+)*/gi) ?? ['chain']
  for (let number = 1; ; number++) {
    const name = [...words, ...(number > 1 ? [number] : [])].join('-')
    if (!others.some((other) => other.name.toLowerCase() === name.toLowerCase())) return name
  }
}

function exportWarnings({ name, references, project: { root, plan } }: LoadedChain, out: string): string[] {
  const secret = Object.entries(plan.chain.settings.env).find(
    ([key, value]) => secretValues({ [key]: value }).length > 0,
  )
  return [
    !references &&
      `${name} has no solutions, since the chain has no reference for some step. The oracle cannot run it.`,
    secret &&
      `${name} holds the value of ${secret[0]} from the plan's "env". If that is a secret, do not share the task.`,
    isWithin(out, root) && `${name} holds the sealed checks, and lies in the repository. Move it before a run there.`,
  ].filter((warning) => typeof warning === 'string')
}
