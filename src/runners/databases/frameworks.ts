import { posix } from 'node:path'
import { joinPath } from '../files/paths.js'
import { readMatchingFiles } from '../files/read.js'
import type { ProjectFiles } from '../runner.js'
import { type Engine, engineNamed } from './engines.js'

/** What a framework's own settings say of the database that its tests use. */
export interface DeclaredDatabase {
  engine: Engine | 'sqlite'
  /** Whether a variable may choose another engine. */
  isDefault?: boolean
  /** A variable that the framework obeys though no file names it. */
  variable?: string
  /** What the settings fix, so that the server must match it. */
  user?: string
  database?: string
  port?: number
}

type Reader = (folder: ProjectFiles, env: Record<string, string>) => Promise<DeclaredDatabase | undefined>

const withoutComments = (text = '') => text.replace(/^\s*(#|\/\/).*/gm, '')
const engineOf = (name = '') => (/sqlite|spatialite/.test(name) ? 'sqlite' : engineNamed(name))
const readIfThere = async (folder: ProjectFiles, file: string) =>
  folder.files.includes(file) ? withoutComments(await folder.read(file)) : ''

const django: Reader = async (folder, env) => {
  if (!folder.files.includes('manage.py')) return undefined
  const naming = await readMatchingFiles(folder, /^(pytest\.ini|pyproject\.toml|setup\.cfg|tox\.ini)$/)
  const text = [...naming, await folder.read('manage.py')].join('\n')
  const module = env.DJANGO_SETTINGS_MODULE ?? /(?:DJANGO_SETTINGS_MODULE|--ds)\W+([\w.]+)/.exec(text)?.[1] ?? ''
  const path = module.replaceAll('.', '/')
  const own = folder.files.find((file) =>
    [`${path}.py`, `${path}/__init__.py`].some((end) => `/${file}`.endsWith(`/${end}`)),
  )
  const shared = folder.files.filter((file) =>
    /(^|\/)(settings|(settings|config)\/(\w+\/)?(base|common|database))\.py$/.test(file),
  )
  const beside = own ? ['base.py', 'common.py'].map((name) => joinPath(posix.dirname(own), name)) : []
  for (const file of [own ?? [], beside, shared].flat()) {
    const settings = await readIfThere(folder, file)
    if (!/^\s*DATABASES\b/m.test(settings)) continue
    const named = [...settings.matchAll(/db\.backends\.(\w+)|["'](postg\w+|mysql|sqlite)(?::\/\/)/g)]
    const found = named.flatMap(([, backend, scheme]) => engineOf(backend ?? scheme) ?? [])
    const [first] = found
    if (!first) continue
    const isChosen = /dj_database_url|env\.db|ENGINE["']: *(os\.|env|config)/.test(settings)
    if (found.includes('sqlite'))
      return { engine: 'sqlite', isDefault: isChosen || found.some((one) => one !== 'sqlite') }
    const variable = isChosen ? 'DATABASE_URL' : undefined
    const block = isChosen ? '' : settings.slice(settings.search(/^\s*DATABASES\b/m))
    const fixed = (key: string) =>
      new RegExp(`["']${key}["']: *["']?([\\w-]+)["']?\\s*[,}]`).exec(block.split(/^\}/m)[0] ?? '')?.[1]
    return {
      engine: first,
      variable,
      user: fixed('USER'),
      database: fixed('NAME'),
      port: Number(fixed('PORT')) || undefined,
    }
  }
  return undefined
}

const rails: Reader = async (folder) => {
  const file = folder.files.find((path) => /^config\/database\.yml/.test(path))
  const text = file ? await readIfThere(folder, file) : ''
  const ofTests = /^test:.*\n((?:\s.*\n?)*)/m.exec(text)?.[1] ?? ''
  const engine = engineOf(/adapter: *(.+)/.exec(`${ofTests}\n${text}`)?.[1])
  return engine && { engine, variable: 'DATABASE_URL', database: /database: *([\w-]+)\s*$/m.exec(ofTests)?.[1] }
}

const prisma: Reader = async (folder) => {
  const schemas = await readMatchingFiles(folder, /^(\w+\/){0,3}\w+\.prisma$/)
  const engine = engineOf(
    /datasource\s+\w+\s*\{[^}]*?provider\s*=\s*"(\w+)"/.exec(schemas.map(withoutComments).join('\n'))?.[1],
  )
  return engine && { engine, variable: 'DATABASE_URL' }
}

const laravel: Reader = async (folder) => {
  const settings = (await readMatchingFiles(folder, /^phpunit\.xml(\.dist)?$/)).join('\n').replace(/<!--.*?-->/gs, '')
  const engine = engineOf(/name="DB_CONNECTION"\s+value="(\w+)"/.exec(settings)?.[1])
  return engine && { engine }
}

export async function findDeclaredDatabase(folder: ProjectFiles, env: Record<string, string>) {
  for (const read of [django, rails, prisma, laravel]) {
    const declared = await read(folder, env)
    if (declared) return declared
  }
  return undefined
}
