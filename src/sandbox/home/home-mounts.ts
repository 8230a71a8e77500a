import { existsSync, lstatSync, mkdirSync, readlinkSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { isFolder, isWithin, listFolder, realPath } from '../../support/index.js'
import type { Mount, OverlayMount } from '../sandbox.js'
import { type AgentState, prepareStateMounts, privateCopyPath, storeFolderOf } from './agent-state.js'
import { globInHome, homeFolder } from './home-paths.js'
import { listSharedFolders } from './needed-paths.js'
import { daemonFolders, findCaches, installFolders } from './tool-folders.js'

export interface HomeOptions {
  /** Where writes to the caches are kept. */
  store: string
  /** Another store, whose caches are seen beneath those of `store` and are never written. */
  under?: string
  /** Where writes to the toolchains are kept, if not in `store`. */
  toolchains?: string
  /** Whether new writes are kept. */
  keep: boolean
  /** The agent's `store` keeps its state, and its writes to the toolchains, which lie over those of `setup`. */
  agent?: { store: string; state: AgentState[] }
}

/**
 * The user's home folder, made so that nothing but a refreshed login reaches the real one. It holds only the `shown`
 * paths, the caches and the agent's state. With `hasOwnCaches`, the caches hold just what is in the store.
 */
export function prepareHomeMounts(options: HomeOptions, shown: string[], hasOwnCaches = false): Mount[] {
  const { store, under, toolchains = store, keep, agent } = options
  const home = homeFolder()
  if (home === '/') return []
  const overlay = (folder: string, path: string, otherwise: OverlayMount['otherwise']): OverlayMount => {
    return { kind: 'layer', path, store: storeFolderOf(folder, path), keep, otherwise }
  }
  // A place outside the home folder is read-only, so a mount point cannot be made there.
  const isMountable = (path: string) => (isWithin(path, home) || existsSync(path)) && !isWithin(store, path)
  const cached = findCaches(home).filter(isMountable)
  const states = (agent?.state ?? [])
    .map((state) => ({ ...state, path: realPath(resolve(home, state.path)) }))
    .filter(({ path }) => isMountable(path))
  const deep = [...cached, ...states.map(({ path }) => path), store]
  const shared = listSharedFolders()
  const madeAnew = globInHome(daemonFolders)
  const toolchain = (path: string): Mount =>
    agent
      ? { ...overlay(agent.store, path, 'read'), under: storeFolderOf(toolchains, path) }
      : overlay(toolchains, path, 'read')
  const cache = (path: string): Mount => ({
    ...overlay(store, path, 'store'),
    under: under && storeFolderOf(under, path),
  })
  const notYetMade = installFolders
    .map((name) => realPath(join(home, name)))
    .filter((path) => isWithin(path, home) && !existsSync(path))

  const prepareMounts = (path: string): Mount[] => {
    if (madeAnew.includes(path)) return []
    const isWanted = shown.some((other) => isWithin(path, other))
    if (!isWanted && !shown.some((other) => isWithin(other, path))) return []
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats?.isSymbolicLink()) return [{ kind: 'link', path, target: readlinkSync(path) }]
    // Its private copy is mounted below, and nothing that the copy leaves out may lie over that.
    if (isWanted && states.some((state) => state.path === path)) return []
    if (!isWanted || shared.includes(path)) return prepareEntries(path)
    if (!stats?.isDirectory()) return stats?.isFile() ? [{ kind: 'read', path }] : []
    // Rebuilt entry by entry: a deeper mount point may not exist yet, and no overlay may lie over its own store.
    if (deep.some((other) => other !== path && isWithin(other, path))) return prepareEntries(path)
    // A folder such as `~/code` is shown for one file in it, and `~/miniconda3` as an installation.
    const isToolchain = dirname(path) !== home || basename(path).startsWith('.') || isFolder(join(path, 'bin'))
    return [isToolchain ? toolchain(path) : { kind: 'read', path }]
  }
  const prepareEntries = (folder: string) => listFolder(folder).flatMap((name) => prepareMounts(join(folder, name)))
  const inner = (path: string) => overlay(agent?.store ?? store, path, 'read')

  return [
    { kind: 'empty', path: home },
    ...prepareEntries(home),
    ...notYetMade.map(toolchain),
    ...cached.map((path) => (hasOwnCaches ? preparePrivateCache(path, store, agent?.store) : cache(path))),
    ...states.flatMap((state) => prepareStateMounts(state, privateCopyPath(agent?.store ?? store, state.path), inner)),
  ]
}

/** The user's cache may hold a later release of the project. What an agent adds lasts only as long as its conversation. */
function preparePrivateCache(path: string, store: string, agentStore: string | undefined): Mount {
  const source = join(storeFolderOf(store, path), 'writes')
  mkdirSync(source, { recursive: true })
  if (!agentStore) return { kind: 'write', path, source }
  const own = storeFolderOf(agentCachesFolder(agentStore), path)
  return { kind: 'layer', path, source, store: own, keep: true, otherwise: 'store' }
}

/** Where a benchmark's agent has its writes to the caches. */
export function agentCachesFolder(agentStore: string): string {
  return join(agentStore, 'caches')
}
