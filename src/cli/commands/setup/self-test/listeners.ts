import { once } from 'node:events'
import { type AddressInfo, createServer, type ListenOptions, type Server, type Socket } from 'node:net'

/** The self-test's own servers: those that the agent tries to reach, and the one that it reports to. */
export class Listeners implements Disposable {
  /** The agent's lines, such as `socket worked`, each with the connection that brought it. */
  readonly heard = new Map<string, Socket>()
  readonly #servers: Server[] = []
  readonly #sockets: Socket[] = []

  /** Gives the port, where there is one. */
  async listen(where: ListenOptions): Promise<number> {
    const server = createServer((socket) => {
      this.#sockets.push(socket)
      socket.on('error', () => {})
      socket.on('data', (line) => {
        this.heard.set(String(line).trim(), socket)
        socket.write('heard')
      })
    })
    this.#servers.push(server.listen(where))
    await once(server, 'listening')
    return (server.address() as AddressInfo).port
  }

  [Symbol.dispose](): void {
    for (const socket of this.#sockets) socket.destroy()
    for (const server of this.#servers) server.close()
  }
}
