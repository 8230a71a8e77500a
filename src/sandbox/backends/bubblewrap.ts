import { existsSync } from 'node:fs'
import { CannotRunError, isFolder, isWithin } from '../../support/index.js'
import { openPrivateNetwork } from '../network/network.js'
import { nobody, runProcess } from '../process.js'
import { type Mount, orderMounts, type Sandbox } from '../sandbox.js'
import { copiedLayers, removeCopies } from './bubblewrap-copies.js'
import { statsOf } from './bubblewrap-copy-plan.js'
import { type LayerMounter, nestedOverlays, ownOverlays } from './bubblewrap-overlays.js'

// A daemon dies only with both a PID namespace and --die-with-parent, and root keeps its capabilities unless told.
const isolation = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL']

/** The ways to make layers, best first: bubblewrap's own overlays, overlays mounted around an older one, or copies. */
export const overlayModes = [true, 'nested', false] as const

const withoutOverlays =
  'No overlay can be mounted here, so commands work on copies of the caches and toolchains in your home folder. They start more slowly, a large package cache starts empty for setup and the agent, and installed versions of a toolchain are read-only.'

/**
 * `ownProc` is impossible in a container that masks
 * parts of /proc: without it, commands see the container's processes, though they cannot touch them.
 */
export function bubblewrap(program: string, overlays: (typeof overlayModes)[number], ownProc = true): Sandbox {
  const sandbox: Sandbox = {
    name: 'bubblewrap',
    limits: overlays ? [] : [withoutOverlays],
    copiesLayers: !overlays,
    privateNetwork: () => openPrivateNetwork(program),
    async run({ asNobody, ...command }, { mounts, root, network, sharedNetwork }) {
      const ordered = orderMounts(mounts).filter((mount, _, all) => !isOnShownLink(mount, all))
      const layers = overlays === 'nested' ? nestedOverlays(program) : overlays ? ownOverlays() : copiedLayers(ordered)
      if (overlays) for (const mount of ordered) if (mount.kind === 'layer') removeCopies(mount)
      // The outer bubblewrap of nested overlays is root in its namespace, so the user has to be named.
      const [uid, gid] = asNobody ? [nobody, nobody] : [process.getuid?.(), process.getgid?.()]
      const hiddenFolders = ordered.filter(({ kind, path }) => kind === 'hide' && isFolder(path))
      const inner = [
        program,
        ...isolation,
        ...(network || sharedNetwork?.commandPrefix ? ['--share-net'] : []),
        ...(asNobody || overlays === 'nested' ? ['--unshare-user', '--uid', String(uid), '--gid', String(gid)] : []),
        ...(root?.flatMap((mount) => mountArguments(mount, layers)) ?? ['--ro-bind', '/', '/']),
        ...['--dev', '/dev'],
        ...(ownProc ? ['--proc', '/proc'] : []),
        ...ordered.flatMap((mount) => mountArguments(mount, layers)),
        // Last, because the mounts inside a hidden folder need their mount points made first.
        ...hiddenFolders.flatMap(({ path }) => ['--remount-ro', path]),
        ...(root ? ['--remount-ro', '/'] : []),
        // Through a shell, so that a missing program exits 127 instead of looking like bubblewrap's own failure.
        ...['--chdir', command.cwd, '--', '/bin/sh', '-c', 'exec "$@"', 'sh', ...command.argv],
      ]
      const argv = [...(sharedNetwork?.commandPrefix ?? []), ...(layers.prefix?.() ?? []), ...inner]
      const exit = await runProcess({ ...command, argv }).finally(layers.release)
      if (exit.code === 1 && !exit.stdout && /^(bwrap|nsenter): .*\n$/.test(exit.stderr)) {
        // Another program's socket may go away between being listed and being hidden.
        const gone = mounts.filter(({ kind, path }) => kind === 'hide' && !existsSync(path))
        const isInputSpent = typeof command.input === 'object' && command.input.readableDidRead
        if (gone.some(({ path }) => exit.stderr.includes(path)) && !isInputSpent) {
          const left = mounts.filter((mount) => !gone.includes(mount))
          return sandbox.run({ asNobody, ...command }, { mounts: left, root, network, sharedNetwork })
        }
        throw new CannotRunError(`The sandbox did not start. ${exit.stderr.trim()}`)
      }
      return exit
    },
  }
  return sandbox
}

function mountArguments(mount: Mount, layers: LayerMounter): string[] {
  const { path } = mount
  switch (mount.kind) {
    case 'read':
      return ['--ro-bind-try', mount.source ?? path, path]
    case 'write':
      return ['--bind-try', mount.source ?? path, path]
    case 'empty':
      return ['--tmpfs', path]
    case 'link':
      return ['--symlink', mount.target, path]
    case 'hide':
      if (isFolder(path)) return ['--tmpfs', path]
      return existsSync(path) ? ['--ro-bind', '/dev/null', path] : []
    case 'layer':
      return layers.argumentsFor(mount)
  }
}

/** bubblewrap cannot mount on a link. Where the folder around one is shown, the link is there already. */
function isOnShownLink({ kind, path }: Mount, ordered: Mount[]): boolean {
  if (kind === 'hide' || !statsOf(path)?.isSymbolicLink()) return false
  const around = ordered.findLast((other) => other.path !== path && isWithin(path, other.path))
  return (
    around !== undefined && ['read', 'write', 'layer'].includes(around.kind) && !('source' in around && around.source)
  )
}
