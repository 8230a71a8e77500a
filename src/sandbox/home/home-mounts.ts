import { existsSync, lstatSync, mkdirSync, readlinkSync } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { isWithin, listFolder, realPath, safeName } from '../../support/index.js'
import type { Mount, OverlayMount } from '../sandbox.js'
import { type AgentState, copyLoginsBack, prepareStateMounts } from './agent-state.js'
import { findCaches } from './caches.js'
import { homeFolder } from './home-paths.js'
import { listSharedFolders } from './needed-paths.js'

export interface HomeOptions {
  /** Where writes to the caches are kept. */
  store: string
  /** Whether new writes are kept. */
  keep: boolean
  /** Makes every hidden folder writable too, and keeps those writes, and the agent's state, in `store`. */
  agent?: { store: string; state: AgentState[] }
}

/**
 * The user's home folder, made so that nothing but a refreshed login reaches the real one. It holds only the `shown`
 * paths, the caches and the agent's state. With `hasOwnCaches`, the caches hold just what is in the store.
 */
export function prepareHomeMounts({ store, keep, agent }: HomeOptions, shown: string[], hasOwnCaches = false): Mount[] {
  const home = homeFolder()
  if (home === '/') return []
  const overlay = (folder: string, path: string, otherwise: OverlayMount['otherwise']): Mount => {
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

  const prepareMounts = (path: string): Mount[] => {
    const isWanted = shown.some((other) => isWithin(path, other))
    if (!isWanted && !shown.some((other) => isWithin(other, path))) return []
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats?.isSymbolicLink()) return [{ kind: 'link', path, target: readlinkSync(path) }]
    if (!isWanted || shared.includes(path)) return prepareEntries(path)
    if (!stats?.isDirectory()) return stats?.isFile() ? [{ kind: 'read', path }] : []
    // Rebuilt entry by entry: a deeper mount point may not exist yet, and no overlay may lie over its own store.
    if (deep.some((other) => other !== path && isWithin(other, path))) return prepareEntries(path)
    const isSetting = dirname(path) !== home || basename(path).startsWith('.')
    return [agent && isSetting ? overlay(agent.store, path, 'read') : { kind: 'read', path }]
  }
  const prepareEntries = (folder: string) => listFolder(folder).flatMap((name) => prepareMounts(join(folder, name)))
  const inner = (path: string) => overlay(agent?.store ?? store, path, 'read')

  return [
    { kind: 'empty', path: home },
    ...prepareEntries(home),
    ...cached.map((path) =>
      hasOwnCaches ? preparePrivateCache(path, store, agent?.store) : overlay(store, path, 'store'),
    ),
    ...states.flatMap((state) => prepareStateMounts(state, privateCopyPath(agent?.store ?? store, state.path), inner)),
  ]
}

/** The user's cache may hold a later release of the project. What an agent adds lasts only as long as its conversation. */
function preparePrivateCache(path: string, store: string, agentStore: string | undefined): Mount {
  const source = join(storeFolderOf(store, path), 'writes')
  mkdirSync(source, { recursive: true })
  if (!agentStore) return { kind: 'write', path, source }
  return {
    kind: 'layer',
    path,
    source,
    store: storeFolderOf(agentCachesFolder(agentStore), path),
    keep: true,
    otherwise: 'store',
  }
}

/** Where a benchmark's agent has its writes to the caches. */
export function agentCachesFolder(agentStore: string): string {
  return join(agentStore, 'caches')
}

/** Hands the logins that an agent has refreshed in its private copies back to the user. */
export function saveRefreshedLogins({ store, state }: NonNullable<HomeOptions['agent']>): void {
  for (const each of state) {
    const path = realPath(resolve(homeFolder(), each.path))
    copyLoginsBack({ ...each, path }, privateCopyPath(store, path))
  }
}

function storeFolderOf(folder: string, path: string): string {
  return join(folder, safeName(relative(homeFolder(), path)))
}

/** Where an agent's private copy of a path lies. */
export function privateCopyPath(folder: string, path: string): string {
  return `${storeFolderOf(folder, path)}.own`
}
