import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parentsOf, realPath, removePath } from '../../support/index.js'
import { type Mount, orderMounts, type Sandbox, type SandboxSpec } from '../sandbox.js'
import { runAndSweep } from './unconfined.js'

/** The macOS sandbox. It cannot remap paths, so it only allows and denies them. */
export const seatbelt: Sandbox = {
  name: 'sandbox-exec',
  async run(command, { mounts, network }) {
    const temporary = realPath(mkdtempSync(join(tmpdir(), 'tieoff-')))
    const profile = seatbeltProfile({ mounts: [...mounts, { kind: 'write', path: temporary }], network })
    const argv = ['/usr/bin/sandbox-exec', '-p', profile, '/bin/sh', '-c', 'exec "$@"', 'sh', ...command.argv]
    try {
      return await runAndSweep({ ...command, argv, env: { ...command.env, TMPDIR: temporary } })
    } finally {
      removePath(temporary)
    }
  },
}

const offline = [
  '(deny network*)',
  '(allow network-bind network-inbound (local ip "localhost:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
]

/** The last rule that matches wins, so deeper paths come later. */
export function seatbeltProfile({ mounts, network }: SandboxSpec): string {
  const ordered = orderMounts(mounts)
  const shown = ordered.filter(({ kind }) => kind === 'read' || kind === 'write')
  // Resolving a path looks at every folder above it, hidden ones included.
  const parents = new Set(shown.flatMap(({ path }) => parentsOf(path)))
  return [
    '(version 1)',
    '(allow default)',
    '(deny file-write*)',
    '(allow file-write* (subpath "/dev"))',
    ...(network ? [] : offline),
    ...ordered.flatMap(rulesFor),
    ...[...parents].map((path) => `(allow file-read-metadata (literal ${JSON.stringify(path)}))`),
  ].join('\n')
}

function rulesFor(mount: Mount): string[] {
  const place = `(subpath ${JSON.stringify(mount.path)})`
  const writable = mount.kind === 'write' || (mount.kind === 'layer' && mount.keep && mount.otherwise === 'store')
  if (writable) return [`(allow file-read* file-write* ${place})`]
  // A copy cannot be shown in a file's place, so the file is denied.
  if (mount.kind === 'hide' || (mount.kind === 'read' && mount.source))
    return [`(deny file-read* file-write* ${place})`]
  return mount.kind === 'read' ? [`(allow file-read* ${place})`, `(deny file-write* ${place})`] : []
}
