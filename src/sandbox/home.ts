import { copyFileSync, existsSync, lstatSync, mkdirSync, readlinkSync, renameSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { nameFor } from '../support/hash.js'
import { emptyFolder, isWithin, namesIn, realPath } from '../support/paths.js'
import type { Layer, Mount } from './sandbox.js'

/** What package managers write under the home folder. */
const caches = [
  '.cache',
  '.npm',
  '.yarn/berry',
  '.local/share/pnpm/store',
  '.bun/install/cache',
  '.cargo/registry',
  '.cargo/git',
  'go/pkg',
  '.m2/repository',
  '.gradle/caches',
  '.gradle/wrapper',
  '.nuget/packages',
  ...(process.platform === 'darwin' ? ['Library/Caches', 'Library/pnpm/store'] : []),
]

/** A folder or file in which an agent keeps its settings and conversations. The agent gets a private copy. */
export interface AgentState {
  /** Absolute, or relative to the home folder. */
  path: string
  /** Files in it that stay the user's own, because the agent refreshes its tokens there. */
  logins?: string[]
  /**
   * Logins that the agent replaces by renaming, which fails on a mount point. It gets a copy, and the user's own file
   * lies beside that as `<name>.real`. The adapter keeps the two in step.
   */
  renamedLogins?: string[]
  /** Globs for entries that start empty. Earlier conversations may quote sealed checks. */
  fresh?: string[]
}

export interface Home {
  /** Where writes to the caches are kept. */
  store: string
  /** Whether new writes are kept. */
  keep: boolean
  /** Makes every hidden folder writable too, and keeps those writes, and the agent's state, in `store`. */
  agent?: { store: string; state: AgentState[] }
}

export function homeFolder(): string {
  return realPath(homedir())
}

/** The user's home folder, made so that nothing but a refreshed login reaches the real one. */
export function homeMounts({ store, keep, agent }: Home): Mount[] {
  const home = homeFolder()
  if (home === '/') return []
  const storeOf = (folder: string, path: string) => join(folder, nameFor(relative(home, path)))
  const layer = (folder: string, path: string, otherwise: Layer['otherwise']): Mount => {
    return { kind: 'layer', path, store: storeOf(folder, path), keep, otherwise }
  }
  // A place outside the home folder is read-only, so a mount point cannot be made there.
  const isMountable = (path: string) => (isWithin(path, home) || existsSync(path)) && !isWithin(store, path)
  const cached = caches.map((path) => realPath(join(home, path))).filter(isMountable)
  const states = (agent?.state ?? [])
    .map((state) => ({ ...state, path: realPath(resolve(home, state.path)) }))
    .filter(({ path }) => isMountable(path))
  const deep = [...cached, ...states.map(({ path }) => path), store]

  const mountsOf = (path: string): Mount[] => {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    if (stats?.isSymbolicLink()) return [{ kind: 'link', path, target: readlinkSync(path) }]
    if (!stats?.isDirectory()) return stats?.isFile() ? [{ kind: 'read', path }] : []
    // Rebuilt entry by entry: a deeper mount point may not exist yet, and no layer may lie over its own store.
    if (deep.some((other) => other !== path && isWithin(other, path))) return entriesOf(path)
    const isSetting = dirname(path) !== home || basename(path).startsWith('.')
    return [agent && isSetting ? layer(agent.store, path, 'read') : { kind: 'read', path }]
  }
  const entriesOf = (folder: string) => namesIn(folder).flatMap((name) => mountsOf(join(folder, name)))
  const inner = (path: string) => layer(agent?.store ?? store, path, 'read')

  return [
    { kind: 'empty', path: home },
    ...entriesOf(home),
    ...cached.map((path) => layer(store, path, 'store')),
    ...states.flatMap((state) => stateMounts(state, `${storeOf(agent?.store ?? store, state.path)}.own`, inner)),
  ]
}

function stateMounts(
  { path, logins = [], renamedLogins = [], fresh = [] }: AgentState,
  copy: string,
  layer: (path: string) => Mount,
): Mount[] {
  const isFile = (place: string) => existsSync(place) && statSync(place).isFile()
  if (isFile(path) || path.endsWith('.json')) {
    mkdirSync(dirname(copy), { recursive: true })
    if (isFile(path) && !existsSync(copy)) copyFileSync(path, copy)
    return [{ kind: 'write', path, source: copy }]
  }
  const isFresh = picomatch(fresh, { dot: true })
  const names = namesIn(path).filter((name) => !isFresh(name) && !logins.includes(name) && existsSync(join(path, name)))
  // Copied only once, before the agent has had the chance to plant a link there.
  if (!existsSync(copy)) {
    const draft = emptyFolder(`${copy}.new`)
    for (const name of names) if (isFile(join(path, name))) copyFileSync(join(path, name), join(draft, name))
    renameSync(draft, copy)
  }
  const folders = names.map((name) => join(path, name)).filter((place) => statSync(place).isDirectory())
  const bound = logins.map((name): Mount => ({ kind: 'write', path: join(path, name) }))
  const beside = renamedLogins
    .map((name) => join(path, name))
    .map((source): Mount => ({ kind: 'write', path: `${source}.real`, source }))
  return [{ kind: 'write', path, source: copy }, ...folders.map(layer), ...bound, ...beside]
}
