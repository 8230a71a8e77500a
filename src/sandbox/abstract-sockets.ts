// An abstract socket, such as X11's, has no path that a mount could hide. It belongs to the network, which the agent shares.

import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:net'
import type { Sandbox } from './sandbox.js'

export const abstractSocketLimit =
  'Abstract Unix sockets, such as X11’s, are in reach of every command that has the network. Hiding them takes Linux 6.12 with Landlock, and /usr/bin/perl.'

const lateSocketLimit =
  'A socket that starts listening in a shared folder, such as /tmp, is in reach of the agent or `setup` until that round or command ends.'

// Node cannot make a system call by its number, and Perl is part of most distributions. -t ignores PERL5OPT.
const perl = ['/usr/bin/env', 'PERL_BADLANG=0', '/usr/bin/perl', '-t', '-e']

// landlock_create_ruleset with only LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET, and landlock_restrict_self.
const restrict = `$SIG{__WARN__} = sub {}; delete $ENV{PERL_BADLANG};
$rules = pack('L6', 0, 0, 0, 0, 1, 0); $fd = syscall(444, $rules, 24, 0);
$fd >= 0 && syscall(446, $fd, 0) == 0 or print(STDERR "Landlock refused: $!\\n"), exit 126;
exec '/bin/sh', '-c', 'exec "$@"', 'sh', @ARGV`

const printConnectError = `socket(S, 1, 1, 0); print connect(S, pack('S', 1) . "\\0$ARGV[0]") ? 0 : $! + 0`
const notPermitted = '1'

/** Keeps a Linux sandbox from other programs' abstract sockets, if a trial shows that it can, and names what stays in reach. */
export async function hideAbstractSockets(sandbox: Sandbox): Promise<{ sandbox: Sandbox; limits: string[] }> {
  if (sandbox.name !== 'bubblewrap') return { sandbox, limits: [] }
  const scoped: Sandbox = {
    ...sandbox,
    run(command, spec) {
      // A private network has none of the machine's sockets, and an image may have no Perl.
      const isScoped = spec.network && !spec.sharedNetwork?.commandPrefix && !spec.root
      return sandbox.run(isScoped ? { ...command, argv: [...perl, restrict, '--', ...command.argv] } : command, spec)
    },
  }
  if (await refusesAbstractSocket(scoped).catch(() => false)) return { sandbox: scoped, limits: [lateSocketLimit] }
  return { sandbox, limits: [abstractSocketLimit, lateSocketLimit] }
}

async function refusesAbstractSocket(sandbox: Sandbox): Promise<boolean> {
  // Some versions of Node pad the name, so it fills the address.
  const name = `tieoff-${randomUUID()}`.padEnd(107, '-')
  const server = createServer((socket) => socket.destroy()).listen(`\0${name}`)
  try {
    await once(server, 'listening')
    const command = { argv: [...perl, printConnectError, name], cwd: '/', env: {}, timeoutMs: 60_000 }
    return (await sandbox.run(command, { mounts: [], network: true })).stdout === notPermitted
  } finally {
    server.close()
  }
}
