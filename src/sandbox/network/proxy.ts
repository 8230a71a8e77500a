import { lookup } from 'node:dns'
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http'
import { request as secureRequest } from 'node:https'
import { connect, type LookupFunction } from 'node:net'
import type { Duplex } from 'node:stream'
import { messageOf } from '../../support/index.js'
import { formatAddress, isLoopback, type NetworkAddress, parseAddress } from './addresses.js'

/** An HTTP proxy that reaches only the addresses that `admits` lets through. It never looks a refused name up. */
export function createProxyServer(admits: (address: NetworkAddress) => boolean): Server {
  const open = async (target: string, scheme: 'http' | 'https') => {
    const address = parseAddress(target)
    const refusal = new Refusal(`This benchmark does not allow ${target}.`)
    if (address?.port === undefined || !admits(address)) throw refusal
    // A name may stand for an address that would have been refused.
    const resolve: LookupFunction = (name, options, done) =>
      lookup(name, options, (error, found, family) => {
        const ips = error ? [] : [found].flat().map((each) => (typeof each === 'string' ? each : each.address))
        done(ips.every((ip) => admits({ ...address, ip })) ? error : refusal, found, family)
      })
    return dial({ host: address.host, port: address.port }, scheme, resolve)
  }
  const server = createServer({ requestTimeout: 0 }, (incoming, response) => {
    open(incoming.url ?? '', 'http').then(
      (socket) => forward(incoming, response, socket),
      (error) => response.writeHead(statusOf(error)).end(`${messageOf(error)}\n`),
    )
  })
  return server.on('connect', (incoming: IncomingMessage, client: Duplex, head: Buffer) => {
    client.on('error', () => {})
    open(incoming.url ?? '', 'https').then(
      (socket) => {
        client.write('HTTP/1.1 200 Connection established\r\n\r\n')
        socket.write(head)
        splice(client, socket)
      },
      (error) => client.end(`HTTP/1.1 ${statusOf(error)} Not connected\r\n\r\n${messageOf(error)}\n`),
    )
  })
}

class Refusal extends Error {}

const statusOf = (error: unknown) => (error instanceof Refusal ? 403 : 502)

/** Joins two connections until the first one closes. */
export function splice(client: Duplex, socket: Duplex): void {
  if (client.destroyed) socket.destroy()
  client.on('error', () => {}).on('close', () => socket.destroy())
  socket.on('error', () => client.destroy())
  client.pipe(socket).pipe(client)
}

function forward(incoming: IncomingMessage, response: ServerResponse, socket: Duplex): void {
  const { host, pathname, search } = new URL(incoming.url ?? '', 'http://absent')
  const { method, headers } = incoming
  const onward = request(
    { method, path: pathname + search, headers: { ...headers, host }, createConnection: () => socket },
    (answer) =>
      answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
  )
  response.on('close', () => socket.destroy())
  incoming.pipe(onward.on('error', () => response.destroy()))
}

/** Connects as the user's own programs would: through their proxy, if they have one. */
function dial(address: { host: string; port: number }, scheme: string, resolveName: LookupFunction): Promise<Duplex> {
  const upstream = findUpstreamProxy(address, scheme)
  return new Promise((resolve, reject) => {
    if (!upstream) {
      const socket = connect({ ...address, lookup: resolveName }, () => resolve(socket)).on('error', reject)
      return
    }
    const login = Buffer.from(decodeURIComponent(`${upstream.username}:${upstream.password}`)).toString('base64')
    const path = formatAddress(address)
    const headers = { host: path, ...(upstream.username && { 'proxy-authorization': `Basic ${login}` }) }
    const send = upstream.protocol === 'https:' ? secureRequest : request
    send(upstream.origin, { method: 'CONNECT', path, headers })
      .on('connect', ({ statusCode }, socket) => {
        if (statusCode === 200) return resolve(socket)
        socket.destroy()
        reject(new Error(`The proxy at ${upstream.host} answered ${statusCode}.`))
      })
      .on('error', reject)
      .end()
  })
}

function findUpstreamProxy(address: NetworkAddress, scheme: string): URL | undefined {
  const setting = (name: string) => process.env[name] || process.env[name.toUpperCase()] || ''
  const proxy = setting(`${scheme}_proxy`)
  const isExempt = setting('no_proxy')
    .split(/[\s,]+/)
    .some((entry) => entry === '*' || `.${address.host}`.endsWith(entry.replace(/^\*?\.?/, '.')))
  if (!proxy || isExempt || isLoopback(address)) return undefined
  return new URL(proxy.includes('://') ? proxy : `http://${proxy}`)
}
