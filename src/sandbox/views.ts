import { existsSync, lstatSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isWithin, parentsOf, realPath } from '../support/paths.js'
import { credentials, withheld } from './credentials.js'
import { type Home, homeFolder, homeMounts } from './home.js'
import type { Confinement, Mount } from './sandbox.js'
import { temporaryFolders } from './tools.js'

/** What is the same for every command of an attempt. Paths are absolute and free of links. */
export interface Bounds {
  /** The user's checkout, sealed files and tieoff's state. */
  hidden: string[]
  /** Toolchains that would otherwise be hidden, replaced or writable. */
  tools: string[]
  /** Other paths that the plan mentions, which checks need to see. */
  mentioned: string[]
  /** The plan's `allow`. */
  allow: string[]
}

export interface Access {
  write: string[]
  read?: string[]
  home: Home
}

/** For the agent and for `setup`, which never meet a sealed file: they have the network and the real /tmp. */
export function openView(bounds: Bounds, access: Access): Confinement {
  const shared = [...temporaryFolders(), ...allowedPaths(bounds.allow)]
  // A mount point cannot be renamed, so a guarded folder cannot be moved from under next round's mount.
  const pinned = [...bounds.hidden, ...bounds.tools, homeFolder()]
    .flatMap(parentsOf)
    .filter((path) => shared.some((folder) => isWithin(path, folder)))
    .filter((path) => ![...bounds.hidden, ...bounds.tools, homeFolder()].some((folder) => isWithin(path, folder)))
  const mounts = [...each('write', pinned), ...homeMounts(access.home), ...each('write', shared)]
  return { network: true, mounts: confine(mounts, bounds, access) }
}

/** For code that runs beside sealed files: nothing that it writes can reach the agent. */
export function closedView(bounds: Bounds, access: Access, network: boolean): Confinement {
  const mounts = [...each('empty', temporaryFolders()), ...homeMounts(access.home), ...each('read', bounds.mentioned)]
  return { network, mounts: confine(mounts, bounds, access) }
}

function confine(base: Mount[], { hidden, tools, allow }: Bounds, { write, read = [] }: Access): Mount[] {
  const secrets = withheld(allow).flatMap(({ paths }) => paths.map((path) => realPath(join(homeFolder(), path))))
  const shown: Mount[] = [
    ...each('empty', ['/run'].filter(existsSync)),
    ...base.filter(({ path }) => ![...hidden, ...secrets].some((folder) => isWithin(path, folder))),
    ...each('read', [realPath('/etc/resolv.conf')].filter(isUnderRun)),
    ...each('read', [...tools, ...read]),
    ...each('write', write),
  ]
  const agent = allow.includes('ssh') ? process.env.SSH_AUTH_SOCK : undefined
  const sockets = listeningSockets().filter((path) => path !== agent && isShown(path, shown))
  return [...shown, ...each('read', agent ? [agent] : []), ...each('hide', [...hidden, ...secrets, ...sockets])]
}

function isUnderRun(path: string): boolean {
  return isWithin(path, '/run')
}

function isShown(path: string, mounts: Mount[]): boolean {
  const nearest = mounts.filter((mount) => isWithin(path, mount.path)).sort((a, b) => b.path.length - a.path.length)[0]
  return nearest?.kind !== 'empty'
}

/** A socket such as tmux's or Docker's runs commands outside the sandbox, and works even on a read-only mount. */
function listeningSockets(): string[] {
  if (!existsSync('/proc/net/unix')) return []
  const paths = readFileSync('/proc/net/unix', 'utf8').matchAll(/^\S+ \S+ \S+ 00010000 \S+ \S+ +\d+ (\/.*)$/gm)
  return [...paths].map(([, path = '']) => realPath(path)).filter(isSocket)
}

function isSocket(path: string): boolean {
  return existsSync(path) && lstatSync(path).isSocket()
}

function allowedPaths(allow: string[]): string[] {
  const paths = allow.filter((entry) => !Object.hasOwn(credentials, entry))
  return paths.map((path) => realPath(resolve(homeFolder(), path.replace(/^~\/?/, ''))))
}

function each(kind: 'read' | 'write' | 'hide' | 'empty', paths: string[]): Mount[] {
  return paths.map((path) => ({ kind, path }))
}
