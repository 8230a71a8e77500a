import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { z } from 'zod'
import {
  emptyFolder,
  isFile,
  isFolder,
  isWithin,
  listFolder,
  readJson,
  realPath,
  safeName,
} from '../../support/index.js'
import type { Mount, OverlayMount } from '../sandbox.js'
import { globInHome, homeFolder } from './home-paths.js'
import { listSharedFolders } from './needed-paths.js'
import { daemonFolders, findCaches, installFolders } from './tool-folders.js'

/** A folder or file in which an agent keeps its settings and conversations. The agent gets a private copy. */
export interface AgentState {
  /** Absolute, or relative to the home folder. */
  path: string
  /** Files in it that stay the user's own, because the agent refreshes its tokens there. */
  logins?: string[]
  /**
   * Logins that the agent replaces by renaming, which fails on a mount point. It gets a copy, and the user's own file
   * lies beside that as `<name>.real`. The adapter keeps the two in step while it runs.
   */
  renamedLogins?: string[]
  /** Globs for entries that start empty. Earlier conversations may quote sealed checks. */
  fresh?: string[]
}

export interface HomeOptions {
  /** Where writes to the caches are kept. */
  store: string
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
  const { store, toolchains = store, keep, agent } = options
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
  const notYetMade = installFolders
    .map((name) => realPath(join(home, name)))
    .filter((path) => isWithin(path, home) && !existsSync(path))

  const prepareMounts = (path: string): Mount[] => {
    if (madeAnew.includes(path)) return []
    const isWanted = shown.some((other) => isWithin(path, other))
    if (!isWanted && !shown.some((other) => isWithin(other, path))) return []
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats?.isSymbolicLink()) return [{ kind: 'link', path, target: readlinkSync(path) }]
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
  const own = storeFolderOf(agentCachesFolder(agentStore), path)
  return { kind: 'layer', path, source, store: own, keep: true, otherwise: 'store' }
}

/** Where a benchmark's agent has its writes to the caches. */
export function agentCachesFolder(agentStore: string): string {
  return join(agentStore, 'caches')
}

/** Shows an agent its private `copy` of its state. `overlay` gives the mount for each of the user's folders in there. */
export function prepareStateMounts(
  { path, logins = [], renamedLogins = [], fresh = [] }: AgentState,
  copy: string,
  overlay: (path: string) => Mount,
): Mount[] {
  if (isFile(path) || path.endsWith('.json')) {
    mkdirSync(dirname(copy), { recursive: true })
    if (isFile(path) && !existsSync(copy)) copyFileSync(path, copy)
    return [{ kind: 'write', path, source: copy }]
  }
  const isFresh = picomatch(fresh, { dot: true })
  const names = listFolder(path).filter(
    (name) => !isFresh(name) && !logins.includes(name) && existsSync(join(path, name)),
  )
  // Copied only once, before the agent has had the chance to plant a link there.
  if (!existsSync(copy)) {
    const draft = emptyFolder(`${copy}.new`)
    for (const name of names) if (isFile(join(path, name))) copyFileSync(join(path, name), join(draft, name))
    renameSync(draft, copy)
  }
  const folders = names.map((name) => join(path, name)).filter(isFolder)
  const bound = logins.map((name): Mount => ({ kind: 'write', path: join(path, name) }))
  const beside = renamedLogins
    .map((name) => join(path, name))
    .map((source): Mount => ({ kind: 'write', path: `${source}.real`, source }))
  return [{ kind: 'write', path, source: copy }, ...folders.map(overlay), ...bound, ...beside]
}

/** The files in which an agent may keep its keys. */
export function listSettingsFiles({ path, fresh = [] }: AgentState): string[] {
  const isFresh = picomatch(fresh, { dot: true })
  const place = resolve(homedir(), path)
  return [place, ...listFolder(place).flatMap((name) => (isFresh(name) ? [] : join(place, name)))]
}

/**
 * Hands the logins that an agent has refreshed in its private copies back to the user. A refresh invalidates the old
 * token, so a new one that stayed in the copy would log the user out.
 */
export function saveRefreshedLogins({ store, state }: NonNullable<HomeOptions['agent']>): void {
  for (const { path, renamedLogins = [] } of state) {
    const folder = realPath(resolve(homeFolder(), path))
    for (const name of renamedLogins) copyLoginBack(join(privateCopyPath(store, folder), name), join(folder, name))
  }
}

function copyLoginBack(used: string, own: string): void {
  const stats = lstatSync(used, { throwIfNoEntry: false })
  if (!stats?.isFile() || !existsSync(own) || stats.mtimeMs <= statSync(own).mtimeMs) return
  const login = readFileSync(used)
  if (readJson(used, z.looseObject({})) && !login.equals(readFileSync(own))) writeFileSync(own, login)
}

function storeFolderOf(folder: string, path: string): string {
  return join(folder, safeName(relative(homeFolder(), path)))
}

/** Where an agent's private copy of a path lies. */
export function privateCopyPath(folder: string, path: string): string {
  return `${storeFolderOf(folder, path)}.own`
}
