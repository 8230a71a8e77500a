import { connect, type NetConnectOpts, type Socket } from 'node:net'
import { assetPath, CannotRunError } from '../../support/index.js'
import { startUntilReady } from '../process.js'
import { findProgram } from '../programs.js'

/** A loopback that several commands share. */
export interface Network {
  /** What to put before a sandbox's command line to run it there. Absent for the machine's own network. */
  commandPrefix?: string[]
  /** Connects from tieoff's own process. Undefined when nothing listens on the port. */
  connect(port: number): Promise<Socket | undefined>
  close(): void
}

export const machineNetwork: Network = {
  connect: async (port) => (await dial({ host: '127.0.0.1', port })) ?? dial({ host: '::1', port }),
  close() {},
}

// In the /dev of the process that keeps the network alive, where no sandboxed process can find it.
const relaySocket = '/dev/door'

/** A network with no outside access, which lasts until it is closed or tieoff ends. */
export async function openPrivateNetwork(bwrap: string): Promise<Network> {
  const nsenter = findProgram('nsenter')
  if (!nsenter) {
    throw new CannotRunError('Services need nsenter, which is not on PATH. Install util-linux, or set `network: true`.')
  }
  const closing = new AbortController()
  // With --dev, bubblewrap would move on to a second user namespace, which has no rights over the network.
  const namespaces = ['--unshare-user', '--unshare-net', '--die-with-parent', '--ro-bind', '/', '/', '--tmpfs', '/dev']
  const argv = [bwrap, ...namespaces, process.execPath, assetPath('network-keeper.cjs'), relaySocket]
  const describe = (output: string) => `The services' network did not start. ${output}`
  const [, pid = ''] = await startUntilReady({ argv, env: {}, signal: closing.signal }, /^(\d+)\n/, describe)
  return {
    commandPrefix: [nsenter, '--target', pid, '--user', '--net', '--preserve-credentials', '--'],
    connect: (port) => connectThrough(`/proc/${pid}/root${relaySocket}`, port),
    close: () => closing.abort(),
  }
}

async function connectThrough(path: string, port: number): Promise<Socket | undefined> {
  const socket = await dial({ path })
  if (!socket) return undefined
  socket.write(Uint8Array.of(port >> 8, port & 255))
  return new Promise((resolve) => {
    socket.once('readable', () => {
      const isAccepted = socket.read(1) !== null
      if (!isAccepted) socket.destroy()
      resolve(isAccepted ? socket : undefined)
    })
    socket.once('close', () => resolve(undefined))
  })
}

function dial(options: NetConnectOpts): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket = connect({ ...options, allowHalfOpen: true }, () => resolve(socket))
    socket.on('error', () => resolve(undefined))
  })
}
