import { randomInt } from 'node:crypto'
import { request } from 'node:http'
import { createServer, type Server, type Socket } from 'node:net'
import { type Network, splice } from '../../sandbox/index.js'
import { CannotRunError } from '../../support/index.js'

/**
 * A service's port. For a service in a private network, the same number is held on the machine's loopback, so that the
 * URLs which the app writes into its pages work from outside too.
 */
export class Port {
  /** Whether connections from the machine are forwarded to the service. */
  #isOpen = false
  readonly #sockets = new Set<Socket>()

  private constructor(
    readonly number: number,
    /** Differs only where a service insists on a port that is taken on the machine. */
    readonly outside: number,
    private readonly server?: Server,
  ) {}

  static async take(network: Network, fixed?: number): Promise<Port> {
    if (fixed && !network.commandPrefix) return new Port(fixed, fixed)
    const [server, outside] = await listenOnFreePort(fixed)
    if (!network.commandPrefix) return new Promise((resolve) => server.close(() => resolve(new Port(outside, outside))))
    const port = new Port(fixed ?? outside, outside, server.unref())
    server.on('connection', (socket) => port.#forward(socket, network))
    return port
  }

  open(): void {
    this.#isOpen = true
  }

  shut(): void {
    this.#isOpen = false
    for (const socket of this.#sockets) socket.destroy()
  }

  release(): void {
    this.shut()
    this.server?.close()
  }

  async #forward(outer: Socket, network: Network): Promise<void> {
    this.#sockets.add(outer)
    outer.on('error', () => {}).on('close', () => this.#sockets.delete(outer))
    const inner = this.#isOpen ? await network.connect(this.number) : undefined
    if (inner) splice(outer, inner)
    else outer.destroy()
  }
}

async function listenOnFreePort(wished?: number): Promise<[Server, number]> {
  for (let tries = 0; tries < 100; tries++) {
    // Below the range that outgoing connections draw from, or one of those could take it before the service does.
    const port = (tries === 0 && wished) || randomInt(20_000, 32_000)
    const server = createServer({ allowHalfOpen: true, noDelay: true })
    const isFree = await new Promise((resolve) =>
      server.on('error', () => resolve(false)).listen(port, '127.0.0.1', () => resolve(true)),
    )
    if (isFree) return [server, port]
  }
  throw new CannotRunError('No port on 127.0.0.1 is free for a service.')
}

/** Says what is wrong, unless the port accepts and the page, if one is given, answers. */
export async function findWhyNotReady(network: Network, port: number, path?: string): Promise<string | undefined> {
  const socket = await network.connect(port)
  if (!socket) return 'nothing listens on its port, $PORT'
  try {
    if (path === undefined) return undefined
    const status = await new Promise<number | undefined>((resolve) => {
      const options = { host: '127.0.0.1', port, path: encodeURI(path), signal: AbortSignal.timeout(10_000) }
      request({ ...options, createConnection: () => socket }, (response) => resolve(response.statusCode))
        .on('error', () => resolve(undefined))
        .end()
    })
    // A page behind a login is up, and so is an API with nothing at its root.
    const isUp = status && (status < 400 || status === 401 || status === 403 || (status === 404 && path === '/'))
    return isUp ? undefined : `${path} ${status ? `answers ${status}` : 'does not answer'}`
  } finally {
    socket.destroy()
  }
}
