import { once } from 'node:events'
import { copyFileSync, mkdtempSync } from 'node:fs'
import { connect, createServer, type Server, type Socket } from 'node:net'
import { join } from 'node:path'
import { assetPath, removePath } from '../../support/index.js'
import type { Mount, Sandbox } from '../sandbox.js'
import { isAddressAllowed, isLoopback, type NetworkAddress } from './addresses.js'
import { createProxyServer, splice } from './proxy.js'

const inside = '/run/tieoff'

/** Only a sandbox that gives a command a network of its own can keep it to some hosts. */
export function canLimitHosts({ name }: Sandbox): boolean {
  return name === 'bubblewrap'
}

/**
 * The same sandbox, in which an agent has no network but a route to these hosts: a proxy for those elsewhere, and the same
 * port for those on loopback.
 */
export function limitHosts(
  sandbox: Sandbox,
  allowed: NetworkAddress[],
  onRefusal: (address: NetworkAddress) => void,
): Sandbox {
  const admits = (address: NetworkAddress) => {
    if (!isAddressAllowed(address, allowed)) onRefusal(address)
    return isAddressAllowed(address, allowed)
  }
  return {
    ...sandbox,
    async run(command, spec) {
      if (!spec.isAgent) return sandbox.run(command, spec)
      const services = (spec.ports ?? []).map((port) => ({ host: '127.0.0.1', port }))
      const gateway = await openGateway(admits, [...allowed.filter(isLoopback), ...services])
      try {
        const argv = [process.execPath, join(inside, 'relay.cjs'), inside, ...command.argv]
        const mounts: Mount[] = [...spec.mounts, { kind: 'write', path: inside, source: gateway.folder }]
        return await sandbox.run({ ...command, argv }, { ...spec, mounts, network: false })
      } finally {
        gateway.close()
      }
    },
  }
}

/** A folder of sockets, and the relay that carries a private network's connections to them. */
export interface Gateway {
  folder: string
  close(): void
}

export async function openGateway(
  admits: (address: NetworkAddress) => boolean,
  local: NetworkAddress[],
): Promise<Gateway> {
  // Not under the state folder or TMPDIR: the path of a socket may be only about 100 bytes long.
  const folder = mkdtempSync('/tmp/tieoff-gateway-')
  copyFileSync(assetPath('gateway-relay.cjs'), join(folder, 'relay.cjs'))
  const servers = new Map<string, Server>([['proxy', createProxyServer(admits)]])
  for (const { host, port } of local) {
    if (port === undefined) continue
    const relay = (client: Socket) => splice(client, connect({ host, port, allowHalfOpen: true }))
    servers.set(String(port), createServer({ allowHalfOpen: true }, relay))
  }
  const clients = new Set<Socket>()
  for (const [name, server] of servers) {
    server.on('connection', (client) => clients.add(client.on('close', () => clients.delete(client))))
    await once(server.listen(join(folder, name)), 'listening')
  }
  const close = () => {
    for (const server of servers.values()) server.close()
    for (const client of clients) client.destroy()
    removePath(folder)
  }
  return { folder, close }
}
