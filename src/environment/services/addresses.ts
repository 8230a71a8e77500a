import { delimiter, join } from 'node:path'
import { listFolder } from '../../support/index.js'
import type { Variables } from '../variables.js'
import { type Service, schemeOf, variablePrefixOf } from './service.js'

export function urlOf(name: string, service: Service, port: number): string {
  const scheme = schemeOf(name, service)
  if (scheme !== 'postgres') return `${scheme}://127.0.0.1:${port}`
  const named = /\binitdb\b[^\n;&|]* (?:-U ?|--username[= ])["']?(\w+)/.exec(service.start)?.[1]
  // initdb names its superuser after whoever runs it, and clients do likewise. For root those two differ.
  const user = named ?? (process.getuid?.() === 0 ? 'nobody' : undefined)
  return `postgres://${user ? `${user}@` : ''}127.0.0.1:${port}/postgres`
}

/** What a service's own commands call its address and its data folder. */
export function ownVariables(name: string, service: Service, port: number, data: string): Variables {
  return { PORT: String(port), HOST: '127.0.0.1', URL: urlOf(name, service, port), DATA: data }
}

/** What everyone else calls them. */
export function prefixed(name: string, own: Variables): Variables {
  return Object.fromEntries(Object.entries(own).map(([key, value]) => [`${variablePrefixOf(name)}_${key}`, value]))
}

/** Points PostgreSQL's own programs at a service, so that none falls back on the user's server. */
export function postgresVariables(url = ''): Variables {
  if (!url.startsWith('postgres:')) return {}
  const { hostname, port, username } = new URL(url)
  return { PGHOST: hostname, PGPORT: port, ...(username && { PGUSER: username }) }
}

/** Keeps a proxy of the user's from being asked for the services. */
export function withoutProxy(): Variables {
  const { env } = process
  if (!Object.keys(env).some((name) => /^(http|all)_proxy$/i.test(name))) return {}
  const hosts = [env.no_proxy ?? env.NO_PROXY, '127.0.0.1', 'localhost'].filter(Boolean).join(',')
  return { no_proxy: hosts, NO_PROXY: hosts }
}

/** Debian keeps PostgreSQL's server programs off PATH. */
export function withServerPrograms(path = ''): string {
  const versions = '/usr/lib/postgresql'
  const newestFirst = listFolder(versions).sort((a, b) => Number(b) - Number(a))
  return [path, ...newestFirst.map((version) => join(versions, version, 'bin'))].join(delimiter)
}
