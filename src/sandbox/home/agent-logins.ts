import { existsSync, lchownSync, lstatSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import {
  hashOf,
  isFile,
  isFolder,
  listFolder,
  parentsOf,
  readJson,
  readOrEmpty,
  realPath,
  removePath,
  replaceFile,
  writeJson,
  writeUnder,
} from '../../support/index.js'
import { takeLogin } from './take-login.js'

/** The secrets in an agent's folder. Each is the name of a file there, or of a folder of such files. */
export interface AgentLogins {
  /** Where the agent refreshes its tokens. A refresh voids the old token, so the new one goes to the user's file. */
  logins?: string[]
  /** Set where a login shares its JSON file with settings: only the fields of this name go to the user's file. */
  loginField?: string
  /** Settings that may hold a key, as any `.env` does. Nothing in them is written back. */
  keys?: string[]
}

/** For each file, the hashes of the user's and of the copy when they were last in step. */
const lastSeen = z.record(z.string(), z.tuple([z.string(), z.string()]))
const recordOf = (copy: string) => `${copy}.logins`

export function listSecretNames({ logins = [], keys = [] }: AgentLogins): string[] {
  return [...logins, ...keys, '.env']
}

/** The names of the files among some entries of a folder, and below them. */
export function listFilesAmong(folder: string, names: string[]): string[] {
  return names.flatMap((name) => {
    const path = join(folder, name)
    if (!isFolder(path)) return isFile(path) ? name : []
    return listFilesAmong(path, listFolder(path)).map((inner) => join(name, inner))
  })
}

/**
 * Brings the logins in the user's `folder` and in the agent's `copy` of it into step. They are copies because most
 * agents replace a login by renaming, which fails on a mount point.
 */
export function syncLogins(secrets: AgentLogins, folder: string, copy: string): void {
  const before = readJson(recordOf(copy), lastSeen) ?? {}
  const refreshed = listFilesAmong(folder, secrets.logins ?? [])
  const seen: typeof before = {}
  for (const name of listFilesAmong(folder, listSecretNames(secrets))) {
    const path = join(folder, name)
    let [own, used] = [readOrEmpty(path), readCopy(copy, name)]
    const [ownHash, usedHash] = before[name] ?? []
    const hasOwnChanged = hash(own) !== ownHash
    const hasCopyChanged = usedHash !== undefined && used.length > 0 && hash(used) !== usedHash
    const isRefresh = hasCopyChanged && refreshed.includes(name) && (!hasOwnChanged || isNewer(join(copy, name), path))
    const login = isRefresh ? takeLogin(own, used, secrets.loginField) : own
    if (!login.equals(own)) {
      replaceFile(path, login)
      own = login
    } else if (hasOwnChanged) {
      writeCopy(copy, name, own)
      used = own
    }
    seen[name] = [hash(own), hash(used)]
  }
  if (hashOf(seen) !== hashOf(before)) writeJson(recordOf(copy), { ...before, ...seen })
}

/** Leaves no token among a run's files. */
export function removeLoginCopies(secrets: AgentLogins, copy: string): void {
  for (const path of [recordOf(copy), ...listSecretNames(secrets).map((name) => join(copy, name))]) removePath(path)
}

const hash = (content: Buffer) => hashOf(content.toString('base64'))
const isNewer = (path: string, other: string) => lstatSync(path).mtimeMs > statSync(other).mtimeMs

/** Follows no link, which could lead to a file that the agent may not see. */
function readCopy(copy: string, name: string): Buffer {
  const path = join(realPath(copy), name)
  return realPath(path) === path ? readOrEmpty(path, { mostBytes: 1_000_000, followsLink: false }) : Buffer.alloc(0)
}

function writeCopy(copy: string, name: string, content: Buffer): void {
  writeUnder(copy, name, content, 0o600)
  // In a container the copy belongs to the task's user.
  const { uid, gid } = statSync(copy)
  const written = [...parentsOf(name), name].map((part) => join(copy, part)).filter((path) => existsSync(path))
  if (uid !== process.getuid?.()) for (const path of written) lchownSync(path, uid, gid)
}
