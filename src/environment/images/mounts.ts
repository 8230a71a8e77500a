import { existsSync, lstatSync, rmdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isFolder, isWithin, outermost, parentsOf } from '../../support/index.js'
import type { RootFileSystem } from './root.js'
import { resolveInRoot } from './rooted-paths.js'

/** A file or folder of this machine, shown inside for one command. */
export interface BindMount {
  path: string
  /** Its place on this machine, where that is another. */
  source?: string
  writable?: boolean
}

/** Holds what tieoff brings into a container. It is in no snapshot. */
export const tieoffFolder = '/run/tieoff'
export const systemMounts = ['/proc', '/dev', '/sys', tieoffFolder]
const processors = '/sys/devices/system/cpu'

// Those that Docker gives root, less devices and raw sockets. None lets it mount, or look into a process above it.
const capabilities = 'CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETPCAP SETFCAP NET_BIND_SERVICE SYS_CHROOT'

interface MountContext {
  root: RootFileSystem
  /** The container's root, as its namespace keeper and as tieoff see it. */
  merged: string
  top: string
  readOnly: string[]
  hidden: string[]
}

interface MountArguments {
  path: string
  how: string[]
}

/** bubblewrap's arguments for one command of the user `uid`, and the mount points that it will have to make. */
export function planMounts(context: MountContext, binds: BindMount[], uid = 0): { argv: string[]; points: string[] } {
  const { merged, top } = context
  const wanted = listMounts(context, binds).sort((a, b) => a.path.length - b.path.length)
  const placed = wanted.map(({ path, how }) => {
    // bubblewrap would follow a planted link from outside. One that lies under another mount must not count at all.
    const outer = wanted.find((other) => isWithin(path, other.path))?.path ?? path
    return { path: join(resolveInRoot(top, outer).path, path.slice(outer.length)), how }
  })
  // The way to a mount may lead through a folder that is closed to a second user, who loses nothing if it is covered.
  const closed = outermost(
    placed.flatMap(({ path }) => parentsOf(path)).filter((path) => isClosedTo(join(top, path), uid)),
  )
  const mounts = [...closed.map((path) => ({ path, how: ['--tmpfs'] })), ...placed]
  const outer = outermost(mounts.map(({ path }) => path))
  const points = outer.flatMap((path) => [...parentsOf(path), path]).filter((path) => !existsSync(join(top, path)))
  const argv = [
    ...['--new-session', '--cap-drop', 'ALL'],
    ...capabilities.split(' ').flatMap((name) => ['--cap-add', `CAP_${name}`]),
    ...['--bind', merged, '/', '--proc', '/proc', '--dev', '/dev', '--chmod', '1777', '/dev/shm'],
    // Left to itself, it makes some parents that only root may enter.
    ...mounts.flatMap(({ path, how }) => [...(uid === 0 ? [] : ['--dir', dirname(path)]), ...how, path]),
  ]
  return { argv, points: [...new Set(points)] }
}

function listMounts({ root, readOnly, hidden }: MountContext, binds: BindMount[]): MountArguments[] {
  const all: BindMount[] = [...[processors, ...readOnly, ...root.shown].map((path) => ({ path })), ...binds]
  const present = all.filter(({ path, source = path }) => existsSync(source))
  const atOwnPlace = present.filter(({ path, source = path }) => source === path).map(({ path }) => path)
  const visible = [...root.lowers.filter(({ at }) => at !== '/').map(({ at }) => at), ...atOwnPlace]
  const covered = hidden.filter((path) => existsSync(path) && visible.some((folder) => isWithin(path, folder)))
  // A mount point cannot be renamed, so nothing can be put in a hidden folder's place.
  const pins = [...new Set(covered.flatMap(parentsOf))]
    .filter((path) => present.some((bind) => bind.writable && !bind.source && isWithin(path, bind.path)))
    .map((path): BindMount => ({ path, writable: true }))
  const bound = [...present, ...pins]
  return [
    { path: tieoffFolder, how: ['--tmpfs'] },
    ...bound.map(({ path, source = path, writable }) => ({ path, how: [writable ? '--bind' : '--ro-bind', source] })),
    ...covered.map((path) => ({ path, how: isFolder(path) ? ['--tmpfs'] : ['--ro-bind', '/dev/null'] })),
  ]
}

function isClosedTo(folder: string, uid: number): boolean {
  const stats = uid === 0 ? undefined : lstatSync(folder, { throwIfNoEntry: false })
  return stats?.isDirectory() === true && stats.uid !== uid && (stats.mode & 0o011) === 0
}

/** Removes the mount points that are still empty. No process may be running in the container. */
export function removeMountPoints(top: string, points: string[]): void {
  for (const path of points.toSorted().reverse()) {
    if (resolveInRoot(top, path).path !== path) continue
    try {
      const stats = lstatSync(join(top, path))
      if (stats.isDirectory()) rmdirSync(join(top, path))
      else if (stats.size === 0) rmSync(join(top, path))
    } catch {
      // The command has put something of its own there.
    }
  }
}
