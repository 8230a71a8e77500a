import { existsSync, lstatSync, rmdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { isWithin, parentsOf } from '../../support/paths.js'
import { follow } from './inside.js'
import type { Root } from './root.js'

/** A file or folder of this machine, shown inside for one command. */
export interface Bind {
  path: string
  /** Its place on this machine, where that is another. */
  source?: string
  writable?: boolean
}

/** Holds what tieoff brings into a container. It is in no snapshot. */
export const ownFolder = '/run/tieoff'
export const systemMounts = ['/proc', '/dev', '/sys', ownFolder]

// Those that Docker gives root, less devices and raw sockets. None lets it mount, or look into a process above it.
const capabilities = 'CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETPCAP SETFCAP NET_BIND_SERVICE SYS_CHROOT'

interface Scene {
  root: Root
  /** The container's root, as its holder and as tieoff see it. */
  merged: string
  top: string
  readOnly: string[]
  hidden: string[]
}

/** bubblewrap's arguments for one command, and the mount points that it will have to make. */
export function viewOf(scene: Scene, binds: Bind[]): { argv: string[]; points: string[] } {
  const { root, merged, top, readOnly, hidden } = scene
  const all: Bind[] = [...[...readOnly, ...root.shown].map((path) => ({ path })), ...binds]
  const present = all.filter(({ path, source = path }) => existsSync(source))
  const inSight = [...root.lowers.filter(({ at }) => at !== '/').map(({ at }) => at), ...present.flatMap(ownPlace)]
  const covered = hidden.filter((path) => existsSync(path) && inSight.some((folder) => isWithin(path, folder)))
  // A mount point cannot be renamed, so nothing can be put in a hidden folder's place.
  const pins = [...new Set(covered.flatMap(parentsOf))]
    .filter((path) => present.some((bind) => bind.writable && !bind.source && isWithin(path, bind.path)))
    .map((path): Bind => ({ path, writable: true }))
  const mounts = [
    ...[...present, ...pins].map(({ path, source = path, writable }) => ({
      path,
      how: [writable ? '--bind' : '--ro-bind', source],
    })),
    ...covered.map((path) => ({ path, how: statSync(path).isDirectory() ? ['--tmpfs'] : ['--ro-bind', '/dev/null'] })),
  ]
    // bubblewrap would follow a planted link from outside the container.
    .map(({ path, how }) => ({ path: isWithin(path, ownFolder) ? path : follow(top, path).path, how }))
    .sort((a, b) => a.path.length - b.path.length)
  const needed = mounts.flatMap(({ path }) => (isWithin(path, ownFolder) ? [] : [...parentsOf(path), path]))
  const points = [...new Set(needed)].filter((path) => !existsSync(join(top, path)))
  const made = mounts.flatMap(({ path, how }) => {
    const parents = parentsOf(path).filter((parent) => points.includes(parent) || isWithin(parent, ownFolder))
    // Left to itself, it makes some parents that a second user may not enter.
    return [...parents.flatMap((parent) => ['--dir', parent]), ...how, path]
  })
  const argv = [
    ...[
      '--new-session',
      '--cap-drop',
      'ALL',
      ...capabilities.split(' ').flatMap((name) => ['--cap-add', `CAP_${name}`]),
    ],
    ...['--bind', merged, '/', '--proc', '/proc', '--dev', '/dev', '--chmod', '1777', '/dev/shm'],
    ...['--ro-bind-try', '/sys/devices/system/cpu', '/sys/devices/system/cpu', '--tmpfs', follow(top, ownFolder).path],
    ...made,
  ]
  return { argv, points }
}

const ownPlace = ({ path, source = path }: Bind) => (source === path ? [path] : [])

/** Removes the mount points that are still empty. No process may be running in the container. */
export function clearPoints(top: string, points: string[]): void {
  for (const path of points.toSorted().reverse()) {
    if (follow(top, path).path !== path) continue
    try {
      const stats = lstatSync(join(top, path))
      if (stats.isDirectory()) rmdirSync(join(top, path))
      else if (stats.size === 0) rmSync(join(top, path))
    } catch {
      // The command has put something of its own there.
    }
  }
}
