import { readFileSync } from 'node:fs'
import type { Socket } from 'node:net'
import { tryOrUndefined } from '../support/index.js'

/**
 * Whether Linux says that the other end of a loopback connection belongs to another user, who can list this user's
 * processes and their arguments. Root does not count: it can read anything, and it relays Windows' connections in WSL.
 */
export function isFromOtherUser({ remotePort, localPort }: Pick<Socket, 'remotePort' | 'localPort'>): boolean {
  const portOf = (address = '') => Number.parseInt(address.split(':')[1] ?? '', 16)
  return ['tcp', 'tcp6']
    .flatMap((table) => tryOrUndefined(() => readFileSync(`/proc/net/${table}`, 'latin1').split('\n')) ?? [])
    .map((line) => line.trim().split(/\s+/))
    .filter(([, from, to]) => portOf(from) === remotePort && portOf(to) === localPort)
    .some((fields) => ![0, process.getuid?.()].includes(Number(fields[7])))
}
