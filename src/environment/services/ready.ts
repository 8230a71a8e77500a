import { existsSync } from 'node:fs'
import { request } from 'node:http'
import type { Network } from '../../sandbox/index.js'
import { type Service, schemeOf } from './service.js'

/** What a service's `ready` asks for. */
export type Readiness = { kind: 'port' } | { kind: 'page'; path: string } | { kind: 'command'; command: string }

const address = /^(?:([a-z]+):\/\/[^/]*|(?:localhost|[\d.]+)?:[^/]+|\d+|\$\{?\w*(?:URL|PORT)\}?)(\/.*)?$/i

export function parseReadiness(ready = ''): Readiness {
  const text = ready.trim().replace(/^GET +/, '')
  if (text === '') return { kind: 'port' }
  const command = { kind: 'command', command: text } as const
  if (/\s/.test(text)) return command
  if (text.startsWith('/'))
    return /\/s?bin\/|\.sh$/.test(text) && existsSync(text) ? command : { kind: 'page', path: text }
  const [isAddress, scheme, path] = address.exec(text) ?? []
  if (!isAddress) return command
  const isPage = scheme ? scheme.toLowerCase() === 'http' : path !== undefined || /URL/.test(text)
  return isPage ? { kind: 'page', path: path ?? '/' } : { kind: 'port' }
}

/** All that must hold. PostgreSQL's port accepts a moment before the server does. */
export function conditionsOf(name: string, service: Service): Readiness[] {
  const ready = parseReadiness(service.ready)
  if (ready.kind !== 'port' || schemeOf(name, service) !== 'postgres') return [ready]
  return [ready, { kind: 'command', command: '! command -v pg_isready >/dev/null || pg_isready' }]
}

/** What follows `pg_ctl start`, such as `createdb`, is part of starting. */
export function returnsWhenStarted({ start }: Service): boolean {
  return (
    /\bpg_ctl\b/.test(start) &&
    !/\b(sleep|tail|wait|exec)\b/.test(start) &&
    /\b(pg_ctl|createdb|psql)\b[^\n&;]*$/.test(start.trim())
  )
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
