import { existsSync } from 'node:fs'

/** A database or the app, as a plan gives it. */
export interface Service {
  start: string
  ready?: string
  reset?: string
}

/** Why a service is not up. */
export interface ServiceFailure {
  name: string
  /** What happened, then the end of its log. */
  message: string
  /** Whether it lacks something that belongs in the tree, as an app does before the step that writes it. */
  isUnwritten: boolean
  isDatabase: boolean
}

/** Each database's usual names for a service, and its programs. */
const databases = {
  postgres: [/^(postgres(ql)?|pg)$/i, 'postgres|pg_ctl|createdb|psql|pg_isready'],
  mysql: [/^(mysql|mariadb)$/i, 'mysqld|mariadbd|mysqladmin'],
  redis: [/^(redis|valkey)$/i, 'redis-server|valkey-server|redis-cli'],
  mongodb: [/^mongo(db)?$/i, 'mongod'],
} as const

/** The scheme of a service's URL. */
export function schemeOf(name: string, { start, ready = '' }: Service): string {
  if (/^(https?:|\/)\S*$/.test(ready)) return ready.startsWith('https:') ? 'https' : 'http'
  // An app may wait for its database before it starts, so only the last program of `start` counts.
  const script = start.trim().replace(/\\\n/g, ' ')
  const last = script.split(/&&|[;\n]/).at(-1) ?? ''
  const runs = (programs: string) => new RegExp(`^\\s*(exec\\s+)?(\\S*/)?(${programs})"?(\\s|$)`)
  const found = Object.entries(databases).find(
    ([, [names, programs]]) => names.test(name) || [last, ready].some((text) => runs(programs).test(text)),
  )
  return found?.[0] ?? 'http'
}

export function urlOf(name: string, service: Service, port: number): string {
  const scheme = schemeOf(name, service)
  if (scheme !== 'postgres') return `${scheme}://127.0.0.1:${port}`
  const named = /\binitdb\b[^\n;&|]* (?:-U ?|--username[= ])["']?(\w+)/.exec(service.start)?.[1]
  // initdb names its superuser after whoever runs it, and clients do likewise. For root those two differ.
  const user = named ?? (process.getuid?.() === 0 ? 'nobody' : undefined)
  return `postgres://${user ? `${user}@` : ''}127.0.0.1:${port}/postgres`
}

export function isDatabase(name: string, service: Service): boolean {
  return /(^|[^a-z])(db|database|cache|queue)$/i.test(name) || !schemeOf(name, service).startsWith('http')
}

/** The service that a person would call the app: the one named so, else the last that is no database. */
export function findAppService(services: Record<string, Service>): string | undefined {
  const names = Object.entries(services).flatMap(([name, service]) => (isDatabase(name, service) ? [] : name))
  return names.find((name) => /^(app|web|frontend|ui|site)$/i.test(name)) ?? names.at(-1)
}

/** What the names of a service's variables start with. */
export function variablePrefixOf(name: string): string {
  return name.toUpperCase().replace(/\W/g, '_').replace(/^\d/, '_$&')
}

/** The port that a service takes whatever `$PORT` says, where `ready` names it. */
export function fixedPortOf({ start, ready = '' }: Service): number | undefined {
  const port = Number(/(?:^:?|(?:localhost|127\.0\.0\.1|0\.0\.0\.0):)(\d{2,5})(?![\w.])/.exec(ready)?.[1])
  return port < 65536 && !/\$\{?PORT\b/.test(start) ? port : undefined
}

const missingFile =
  /cannot find (module|package)|no such file|can't open file|cannot open|missing script|no module named|could not import|ENOENT|NO_SCRIPT|NO_IMPORTER|NO_PKG_MANIFEST|(command|script) "\S+" not found|no go files|go\.mod file not found|no rule to make|could not find `Cargo|\/\S+: not found/i

/** Reads a log in which the tree's paths are relative, so that an absolute one lies outside the tree. */
export function lacksPartOfTree(log: string): boolean {
  const lines = log.split('\n').map((line) => line.replace(/^\/\S+: /, ''))
  return lines.some((line) => missingFile.test(line) && !/(^|[\s'"`])\/\w/.test(line))
}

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
