import { copyFileSync, existsSync, mkdirSync, renameSync, watch } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, relative, resolve } from 'node:path'
import picomatch from 'picomatch'
import { emptyFolder, isFile, isFolder, listFolder, realPath, safeName, tryOrUndefined } from '../../support/index.js'
import type { Mount } from '../sandbox.js'
import { type AgentLogins, listFilesAmong, listSecretNames, removeLoginCopies, syncLogins } from './agent-logins.js'
import { homeFolder } from './home-paths.js'

/** A folder or file in which an agent keeps its settings and conversations. The agent gets a private copy. */
export interface AgentState extends AgentLogins {
  /** Absolute, or relative to the home folder. */
  path: string
  /** Globs for entries that start empty. Earlier conversations may quote sealed checks. */
  fresh?: string[]
  /** Set for another agent's than the one that runs, which sees its settings but not its logins. */
  isForeign?: boolean
}

const syncEveryMs = 250

/** Shows an agent its private `copy` of its state. `overlay` gives the mount for each of the user's folders in there. */
export function prepareStateMounts(state: AgentState, copy: string, overlay: (path: string) => Mount): Mount[] {
  const { path, fresh = [], isForeign } = state
  if (isForeign && !existsSync(path)) return []
  if (isFile(path) || path.endsWith('.json')) {
    mkdirSync(dirname(copy), { recursive: true })
    if (isFile(path) && !existsSync(copy)) copyFileSync(path, copy)
    return [{ kind: 'write', path, source: copy }]
  }
  const [isFresh, secrets] = [picomatch(fresh, { dot: true }), listSecretNames(state)]
  const names = listFolder(path).filter(
    (name) => !isFresh(name) && !secrets.includes(name) && existsSync(join(path, name)),
  )
  // Copied only once, before the agent has had the chance to plant a link there.
  if (!existsSync(copy)) {
    const draft = emptyFolder(`${copy}.new`)
    for (const name of names) if (isFile(join(path, name))) copyFileSync(join(path, name), join(draft, name))
    renameSync(draft, copy)
  }
  if (isForeign) removeLoginCopies(state, copy)
  else syncLogins(state, path, copy)
  const folders = names.map((name) => join(path, name)).filter(isFolder)
  return [{ kind: 'write', path, source: copy }, ...folders.map(overlay)]
}

/** The files in which an agent may keep its keys. */
export function listSettingsFiles(state: AgentState): string[] {
  const isFresh = picomatch(state.fresh ?? [], { dot: true })
  const place = resolve(homedir(), state.path)
  const names = listFolder(place).filter((name) => !isFresh(name))
  return [...new Set([place, ...names.map((name) => join(place, name)), ...listLoginFiles(state)])]
}

/** The existing files that hold an agent's logins and keys. */
export function listLoginFiles(state: AgentState): string[] {
  const place = resolve(homedir(), state.path)
  return listFilesAmong(place, listSecretNames(state)).map((name) => join(place, name))
}

/**
 * Runs an agent whose mounts are prepared, and meanwhile keeps its logins and the user's in step, both ways. What a
 * killed tieoff had no time to hand back is handed back when the mounts are next prepared.
 */
export async function withLoginsInStep<T>(
  agent: { store: string; state: AgentState[] } | undefined,
  run: () => Promise<T>,
): Promise<T> {
  if (!agent) return run()
  const places = agent.state
    .map((state) => ({ state, folder: realPath(resolve(homeFolder(), state.path)) }))
    .map((place) => ({ ...place, copy: privateCopyPath(agent.store, place.folder) }))
    .filter(({ state, copy }) => !state.isForeign && isFolder(copy) && listLoginFiles(state).length > 0)
  // A file may vanish halfway, and the next turn makes up for it.
  const sync = ({ state, folder, copy }: (typeof places)[number]) =>
    tryOrUndefined(() => {
      syncLogins(state, folder, copy)
      return true
    })
  const timer = setInterval(() => places.forEach(sync), syncEveryMs)
  const watchers = places.map((place) =>
    tryOrUndefined(() => watch(place.copy, () => sync(place)).on('error', () => {})),
  )
  try {
    return await run()
  } finally {
    clearInterval(timer)
    for (const watcher of watchers) watcher?.close()
    for (const place of places) if (sync(place)) removeLoginCopies(place.state, place.copy)
  }
}

export function storeFolderOf(folder: string, path: string): string {
  return join(folder, safeName(relative(homeFolder(), path)))
}

/** Where an agent's private copy of a path lies. */
export function privateCopyPath(folder: string, path: string): string {
  return `${storeFolderOf(folder, path)}.own`
}
