import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { CannotRunError, isFolder, listFolder } from '../../support/index.js'
import { openPrivateNetwork } from '../network/network.js'
import { nobody, runProcess } from '../process.js'
import { type Mount, type OverlayMount, orderMounts, type Sandbox } from '../sandbox.js'

// A daemon dies only with both a PID namespace and --die-with-parent, and root keeps its capabilities unless told.
const isolation = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL']

/**
 * `overlays` needs bubblewrap 0.11 and file systems that allow them. `ownProc` is impossible in a container that masks
 * parts of /proc: without it, commands see the container's processes, though they cannot touch them.
 */
export function bubblewrap(program: string, overlays: boolean, ownProc = true): Sandbox {
  const sandbox: Sandbox = {
    name: 'bubblewrap',
    privateNetwork: () => openPrivateNetwork(program),
    async run({ asNobody, ...command }, { mounts, root, network, sharedNetwork }) {
      const ordered = orderMounts(mounts)
      const hiddenFolders = ordered.filter(({ kind, path }) => kind === 'hide' && isFolder(path))
      const argv = [
        ...(sharedNetwork?.commandPrefix ?? []),
        program,
        ...isolation,
        ...(network || sharedNetwork?.commandPrefix ? ['--share-net'] : []),
        ...(asNobody ? ['--unshare-user', '--uid', String(nobody), '--gid', String(nobody)] : []),
        ...(root?.flatMap((mount) => mountArguments(mount, overlays)) ?? ['--ro-bind', '/', '/']),
        ...['--dev', '/dev'],
        ...(ownProc ? ['--proc', '/proc'] : []),
        ...ordered.flatMap((mount) => mountArguments(mount, overlays)),
        // Last, because the mounts inside a hidden folder need their mount points made first.
        ...hiddenFolders.flatMap(({ path }) => ['--remount-ro', path]),
        ...(root ? ['--remount-ro', '/'] : []),
        // Through a shell, so that a missing program exits 127 instead of looking like bubblewrap's own failure.
        ...['--chdir', command.cwd, '--', '/bin/sh', '-c', 'exec "$@"', 'sh', ...command.argv],
      ]
      const exit = await runProcess({ ...command, argv })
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

function mountArguments(mount: Mount, overlays: boolean): string[] {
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
      return mount.keep ? keptOverlayArguments(mount, overlays) : temporaryOverlayArguments(mount, overlays)
  }
}

function keptOverlayArguments({ path, store, source, otherwise }: OverlayMount, overlays: boolean): string[] {
  const [writes, work] = [join(store, 'writes'), join(store, 'work')]
  for (const folder of [writes, work]) mkdirSync(folder, { recursive: true })
  if (source) return overlays ? ['--overlay-src', source, '--overlay', writes, work, path] : ['--bind', source, path]
  if (!isFolder(path)) return ['--bind', writes, path]
  if (overlays) return ['--overlay-src', path, '--overlay', writes, work, path]
  return otherwise === 'store' ? ['--bind', writes, path] : ['--ro-bind', path, path]
}

function temporaryOverlayArguments({ path, store }: OverlayMount, overlays: boolean): string[] {
  const sources = [path, join(store, 'writes')].filter((folder) => listFolder(folder).length > 0)
  const top = sources.at(-1)
  if (!top) return []
  if (!overlays) return ['--ro-bind', top, path]
  return [...sources.flatMap((folder) => ['--overlay-src', folder]), '--tmp-overlay', path]
}
