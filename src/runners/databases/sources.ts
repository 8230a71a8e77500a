import { posix } from 'node:path'
import { z } from 'zod'
import { isDotenvFile, parseDotenv } from '../../environment/index.js'
import { areNested } from '../ci/commands.js'
import { isUnder, joinPath } from '../files/paths.js'
import { projectSubfolder, readMatchingFiles } from '../files/read.js'
import { optionalText, parseYaml, variablesSchema } from '../files/yaml.js'
import type { ProjectFiles } from '../runner.js'

export interface Variable {
  name: string
  /** Empty where only the name is known. */
  value: string
  /** `copied` is the user's own ignored file, `test` a file for tests only, and `code` a default in the source. */
  source: 'ci' | 'test' | 'dotenv' | 'example' | 'code' | 'compose' | 'copied'
}

const folderOf = (file: string) => joinPath(posix.dirname(file))
const isAtOrAbove = (dir: string) => (file: string) => isUnder(folderOf(file), `${dir}/`)
const notOwn = /(^|\/)(node_modules|vendor|docs?|examples?|migrations|fixtures|locales?)\/|prod|staging|deploy/i

/** The variables of the .env files that a suite in this folder may load. */
export async function readDotenvVariables(project: ProjectFiles, dir: string, copied: string[]): Promise<Variable[]> {
  const tracked = project.files.filter((file) => isDotenvFile(file) && !notOwn.test(file) && isAtOrAbove(dir)(file))
  const own = copied.filter((file) => isDotenvFile(file) && areNested(folderOf(file), dir))
  const variables: Variable[] = []
  for (const file of [...tracked, ...own]) {
    const name = posix.basename(file)
    const kind = /example|sample|dist|template/.test(name) ? 'example' : /test/.test(name) ? 'test' : 'dotenv'
    const source = own.includes(file) ? 'copied' : kind
    const entries = parseDotenv((await project.read(file)) ?? '')
    variables.push(...entries.map(({ name, value }) => ({ name, value, source }) as const))
    // Of the user's own file for tests, the plan may learn that they use SQLite, and no more.
    const sqlite = entries.filter(({ value }) => source !== kind && kind === 'test' && /^(sqlite|file:)/.test(value))
    variables.push(...sqlite.map(({ name }) => ({ name, value: 'sqlite', source: kind }) as const))
  }
  return variables
}

const composeService = z.object({ image: optionalText, environment: variablesSchema })
const composeFile = z.object({ services: z.record(z.string(), composeService.catch({ environment: {} })) })

/** The services of the compose files that are for development. */
export async function readComposeServices(project: ProjectFiles, dir: string) {
  const isNear = (file: string) => isAtOrAbove(dir)(file.replace(/(^|\/)(\.?docker|\.devcontainer)\//, '$1'))
  const files = project.files.filter((file) => /compose[^/]*\.ya?ml$/.test(file) && !notOwn.test(file) && isNear(file))
  const texts = await Promise.all(files.map((file) => project.read(file)))
  return texts
    .flatMap((text) => Object.entries(composeFile.safeParse(parseYaml(text)).data?.services ?? {}))
    .map(([name, { image = '', environment }]) => ({ name, image, environment }))
}

export async function readDependencies(project: ProjectFiles, dir: string): Promise<string> {
  const lists =
    /^(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|[^/]*requirements[^/]*(\/[^/]+)?\.txt|Gemfile|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|composer\.json)$/
  return (await readMatchingFiles(projectSubfolder(project, dir), lists)).join('\n')
}

const settingsFile =
  /(config|settings|env|database|\bdb\b|conftest|setup|knexfile|data-?source|application|main_test|helper)[^.]*(\.[\w-]+)*\.(py|[cm]?[jt]s|go|rb|php|rs|ya?ml|properties)$|\.prisma$/i
const mostFiles = 200

/** The text of the files in which a project is likely to read its settings, the outermost first. */
export async function readSettingsCode(project: ProjectFiles, dir: string): Promise<string[]> {
  const folder = projectSubfolder(project, dir)
  const files = folder.files.filter((file) => settingsFile.test(file) && !notOwn.test(file) && file[0] !== '.')
  const nearest = files.sort((a, b) => a.split('/').length - b.split('/').length).slice(0, mostFiles)
  return Promise.all(nearest.map(async (file) => (await folder.read(file)) ?? ''))
}

const readsVariable =
  /(?:\b(?:env\w*|getenv|lookupenv|config|var)(?:\.\w+)?\s*[([]\s*["']|\benv\.|\$\{)([A-Z][A-Z\d_]+)\b(.*)/gi
/** Pydantic fills the fields of a settings class from variables of the same name. */
const settingsField = /^ {4}(\w+): (.*)/gm

/** The variables that code reads, each with the URL that it falls back on. */
export function findVariablesInCode(text: string): Variable[] {
  const prefix = /env_prefix\s*=\s*["'](\w+)/.exec(text)?.[1] ?? ''
  const fields = /Base\w*Settings/.test(text) ? [...text.matchAll(settingsField)] : []
  const named = [
    ...[...text.matchAll(readsVariable)].filter(([, name = '']) => name === name.toUpperCase()),
    ...fields.map(([all, name, rest]) => [all, `${prefix}${name}`.toUpperCase(), rest]),
  ]
  return named.map(([, name = '', rest = '']) => {
    return { name, value: /["']([\w+:]+:\/\/[^"']*)/.exec(rest)?.[1] ?? '', source: 'code' }
  })
}
