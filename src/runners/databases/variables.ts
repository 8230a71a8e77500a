import { type Engine, engineOfUrl, engines } from './engines.js'
import type { Variable } from './sources.js'

const parts = {
  url: /^(URL|URI|DSN|SOURCE|CONNECTION_STRING)$/,
  host: /^(HOST(NAME)?|SERVER)$/,
  port: /^PORT$/,
  user: /^USER(NAME)?$/,
  password: /^(PASS(WORD)?|PWD)$/,
  database: /^(DB|DATABASE|(DB_?)?NAME)$/,
}
type Part = keyof typeof parts

const variableName =
  /^(?:\w+?_)??(POSTGRES(?:QL)?|PG|MYSQL|MARIADB|MONGO(?:DB)?|REDIS|VALKEY|DB|DATABASE|DATASOURCE|SQL)_*(?:TEST_|ROOT_)?([A-Z_]+?)(?:_TEST)?$/

/** Which part of which engine's address a variable holds. Names such as `DB_HOST` belong to `main`. */
export function roleOf({ name, value }: Variable, main?: Engine): { engine?: Engine; part: Part } | undefined {
  const ofUrl = engineOfUrl(value)
  const [, prefix = '', end = ''] = variableName.exec(name === 'DIRECT_URL' ? 'DB_URL' : name) ?? []
  const own = engines.find((engine) => engine.prefix.test(prefix))
  // Of two SQL engines only one is started, and a general name must lead to that one.
  if (ofUrl) return { engine: ofUrl.isSql && main?.isSql && !own ? main : ofUrl, part: 'url' }
  const part = (Object.keys(parts) as Part[]).find((key) => parts[key].test(end))
  const isOther = /^(?!sqlite)\w+:\/\//.test(value) || /^(GEO|MAXMIND|CLICKHOUSE|INFLUX|DYNAMO|VECTOR)/.test(name)
  return part && !isOther ? { engine: own ?? main, part } : undefined
}

/** A database's address that no service can replace: a connection string, or the URL of another kind of server. */
export function isOtherAddress({ name, value }: Variable): boolean {
  if (engineOfUrl(value)) return false
  const isString = /\b(host|server|data source)=/i.test(value) && /\b(dbname|database|initial catalog)=/i.test(value)
  return isString || (/(^|_)(DB|DATABASE)(_|$)/.test(name) && /^(?!sqlite|file|https?:)[\w+:]+:\/\/[^/]/.test(value))
}

/** A name that is safe in a command and in a URL. */
const plainName = (text = '') => /^[A-Za-z_][\w-]*$/.exec(text)?.[0]
const databaseOfUrl = (url: string) => /^[^?]*(?:\/\/[^/]*|\))\/([\w-]+)(\?|$)/.exec(url)?.[1]

/**
 * Points the project's variables at a service. The names of its databases come from committed files,
 * and nothing of the user's own files is written into the plan.
 */
export function pointVariablesAt(
  engine: Engine,
  main: Engine | undefined,
  variables: Variable[],
  fixed: { user?: string; database?: string },
) {
  const own = variables.flatMap((variable) => {
    const role = roleOf(variable, main)
    return role?.engine === engine ? { ...variable, part: role.part } : []
  })
  const committed = own.filter(({ source }) => source !== 'copied')
  const databaseOf = ({ part, value }: (typeof own)[number]) =>
    plainName(part === 'url' ? databaseOfUrl(value) : part === 'database' ? value : '')
  const usual = committed.filter(({ name }) => !/TEST|SHADOW/.test(name)).map(databaseOf)
  const database = fixed.database ?? usual.find(Boolean) ?? 'app_test'
  const [user, password] = [fixed.user ?? engine.login?.user ?? '', engine.login?.password ?? '']
  const [host, port] = ['HOST', 'PORT'].map((end) => `$${engine.name.toUpperCase()}_${end}`)
  const databases = new Set([database])
  const env: Record<string, string> = {}
  for (const { name, part } of own.filter(({ name }, at) => own.findIndex((each) => each.name === name) === at)) {
    const alike = own.filter((each) => each.name === name)
    const known = committed.filter((each) => each.name === name)
    // A project that names a second database may empty one while it uses the other.
    const second = /SHADOW/.test(name) ? 'shadow' : known.map(databaseOf).find(Boolean)
    const named = second && (!fixed.database || /TEST|SHADOW/.test(name)) ? second : database
    databases.add(named)
    const model = alike.find(({ value }) => engineOfUrl(value) === engine)?.value ?? ''
    const index = /\/(\d+)$/.exec(model)?.[1] ?? '0'
    const path = engine.name === 'redis' ? index : named
    const url = writeUrl(engine, model, engine.login ? `${user}:${password}@` : '', `${host}:${port}`, path)
    const value = { url, host, port, user, password, database: path }[part] ?? ''
    // The service sets POSTGRES_HOST and the like by itself, but only what `env` names is taken out of a copied file.
    if (value !== `$${name}` || alike.length > known.length) env[name] = value
  }
  const namesPort = own.some(({ part }) => part === 'url' || part === 'port')
  return { env, databases: [...databases], user, password, namesPort }
}

/** A URL of the same form as `model`, which may name a driver and options. */
function writeUrl(engine: Engine, model: string, login: string, address: string, path: string): string {
  const kept = model.match(/(?<=[?&])(schema|charset|parseTime|multiStatements|sslmode)=\w+/g) ?? []
  const options = kept.map((option) => option.replace(/^sslmode=.*/, 'sslmode=disable')).join('&')
  const end = `/${path}${options && `?${options}`}`
  if (model.includes('@tcp(')) return `${login}tcp(${address})${end}`
  const scheme = /^([\w+:]+):\/\//.exec(model)?.[1]?.replace(/\+srv$|(?<=redis)s$/, '') ?? engine.scheme
  if (!scheme.startsWith('jdbc:')) return `${scheme}://${login}${address}${end}`
  return `${scheme}://${address}${end}`
}
