import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { CannotRunError, isFolder, listFolder } from '../../support/index.js'
import { findProgram } from '../programs.js'
import type { OverlayMount } from '../sandbox.js'

/** How a sandbox gets its layers. `prefix` is asked for last, and starts bubblewrap where it can see them. */
export interface LayerMounter {
  argumentsFor(layer: OverlayMount): string[]
  prefix?(): string[]
  /** Called when the command has ended. */
  release?(): void
}

interface Overlay {
  /** The lowest comes first. */
  lowers: string[]
  kept?: { writes: string; work: string }
}

/** Overlays by bubblewrap itself, from 0.11 on. */
export function ownOverlays(): LayerMounter {
  return {
    argumentsFor: (layer) =>
      mountLayer(layer, ({ lowers, kept }) => [
        ...lowers.flatMap((folder) => ['--overlay-src', folder]),
        ...(kept ? ['--overlay', kept.writes, kept.work] : ['--tmp-overlay']),
      ]),
  }
}

// Every system has this folder, no project lies in it, and the sandbox gets a /dev of its own.
const staging = '/dev/pts'

// The newer system calls take no option over 256 bytes. A failure reads like one of bubblewrap's own.
const mountAndStart = `printf %s "$2" > ${staging}/fstab
said=$(LIBMOUNT_FORCE_MOUNT2=always "$1" -n -i -c -a -T ${staging}/fstab 2>&1) || { set -f; echo bwrap: $said >&2; exit 1; }
shift 2; exec "$@"`

/** Overlays for an older bubblewrap. An outer one gives `mount` the right to make them, as Linux allows from 5.11 on. */
export function nestedOverlays(program: string): LayerMounter {
  const folders: string[] = []
  const table: string[] = []
  const stage = (name: string) => {
    folders.push(`${staging}/${name}${table.length}`)
    return `${staging}/${name}${table.length}`
  }
  const add = ({ lowers, kept }: Overlay) => {
    const [merged, { writes, work }] = [stage('merged'), kept ?? { writes: stage('writes'), work: stage('work') }]
    const lower = lowers.toReversed().map(escapePath).join(':')
    const options = `userxattr,lowerdir=${lower},upperdir=${escapePath(writes)},workdir=${escapePath(work)}`
    table.push(`overlay ${merged} overlay ${options} 0 0\n`)
    return ['--bind', merged]
  }
  return {
    argumentsFor: (layer) => mountLayer(layer, add),
    prefix() {
      if (table.length === 0) return []
      const mount = findProgram('mount')
      if (!mount) throw new CannotRunError('The sandbox did not start. It needs `mount`, which is not on PATH.')
      return [
        ...[program, '--unshare-user', '--uid', '0', '--gid', '0', '--cap-add', 'ALL', '--die-with-parent'],
        ...['--dev-bind', '/', '/', '--tmpfs', staging, ...folders.flatMap((folder) => ['--dir', folder])],
        ...['--', '/bin/sh', '-c', mountAndStart, 'sh', mount, table.join('')],
      ]
    },
  }
}

/** Once for the overlay's options, and once more for the table of mounts. */
function escapePath(path: string): string {
  const octal = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`
  return path.replace(/[\\,:"]/g, '\\$&').replace(/[\\ \t\n]/g, octal)
}

function mountLayer(layer: OverlayMount, overlay: (parts: Overlay) => string[]): string[] {
  const { path, source = path, store, under, keep } = layer
  const kept = { writes: join(store, 'writes'), work: join(store, 'work') }
  const earlier = [...(under ? [join(under, 'writes')] : []), ...(keep ? [] : [kept.writes])]
  const lowers = [...[source].filter(isFolder), ...earlier.filter((folder) => listFolder(folder).length > 0)]
  if (!keep) return lowers.length > 0 ? [...overlay({ lowers }), path] : []
  for (const folder of Object.values(kept)) mkdirSync(folder, { recursive: true })
  return lowers.length > 0 ? [...overlay({ lowers, kept }), path] : ['--bind', kept.writes, path]
}
