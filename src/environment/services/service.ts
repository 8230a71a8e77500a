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
  const last =
    start
      .trim()
      .replace(/\\\n/g, ' ')
      .split(/&&|[;\n]/)
      .at(-1) ?? ''
  const runs = (programs: string) => new RegExp(`^\\s*(exec\\s+)?(\\S*/)?(${programs})"?(\\s|$)`)
  const found = Object.entries(databases).find(
    ([, [names, programs]]) => names.test(name) || [last, ready].some((text) => runs(programs).test(text)),
  )
  return found?.[0] ?? 'http'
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

const missing =
  /cannot find (module|package)|no such file|can't open file|cannot open|missing script|no module named|could not import|ENOENT|NO_SCRIPT|NO_IMPORTER|NO_PKG_MANIFEST|(command|script) "\S+" not found|no go files|go\.mod file not found|no rule to make|could not find `Cargo|\/\S+: not found/i

/** Reads a log in which the tree's paths are relative, so that an absolute one lies outside the tree. */
export function lacksPartOfTree(log: string): boolean {
  const lines = log.split('\n').map((line) => line.replace(/^\/\S+: /, ''))
  return lines.some((line) => missing.test(line) && !/(^|[\s'"`])\/\w/.test(line))
}
