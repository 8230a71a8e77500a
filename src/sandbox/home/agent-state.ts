import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import picomatch from 'picomatch'
import { z } from 'zod'
import { emptyFolder, isFile, isFolder, listFolder, readJson } from '../../support/index.js'
import type { Mount } from '../sandbox.js'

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

/** A refresh invalidates the old token, so a new one that stayed in the copy would log the user out. */
export function copyLoginsBack({ path, renamedLogins = [] }: AgentState, copy: string): void {
  for (const name of renamedLogins) {
    const [own, used] = [join(path, name), join(copy, name)]
    const stats = lstatSync(used, { throwIfNoEntry: false })
    if (!stats?.isFile() || !existsSync(own) || stats.mtimeMs <= statSync(own).mtimeMs) continue
    const login = readFileSync(used)
    if (readJson(used, z.looseObject({})) && !login.equals(readFileSync(own))) writeFileSync(own, login)
  }
}
