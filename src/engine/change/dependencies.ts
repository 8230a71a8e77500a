import { basename } from 'node:path'
import { isTable, parsePackageJson, parseToml, stringEntries, valueAt } from '../../runners/index.js'
import type { ChangeSummary } from '../../store/index.js'

export type DependencyChange = ChangeSummary['dependencies'][number]

/** A package's name, and the version or source that is asked for. */
type Dependency = [name: string, version: string]

const readers: [RegExp, (text: string) => Dependency[]][] = [
  [/(^|\/)package\.json$/, readPackageJson],
  [/(^|\/)pyproject\.toml$/, readPyproject],
  [/(^|\/)([^/]*requirements[^/]*|requirements\/[^/]+)\.(txt|in)$/, (text) => readRequirements(text.split('\n'))],
  [/(^|\/)go\.mod$/, readGoMod],
  [/(^|\/)Cargo\.toml$/, readCargoToml],
  [/(^|\/)pom\.xml$/, readPom],
]

export function listsDependencies(path: string): boolean {
  return readers.some(([pattern]) => pattern.test(path))
}

export function isLockFile(path: string): boolean {
  return /\.lock(b|file)?$|[.-]lock\.(json|yaml)$|^(go(\.work)?\.sum|npm-shrinkwrap\.json|pylock.*\.toml)$/.test(
    basename(path),
  )
}

/** The direct dependencies that differ between two versions of a manifest. One that cannot be parsed has none. */
export function compareDependencies(manifest: string, before: string, after: string): DependencyChange[] {
  const read = readers.find(([pattern]) => pattern.test(manifest))?.[1] ?? (() => [])
  const [old, now] = [versionsByName(read(before)), versionsByName(read(after))]
  return [...new Set([...now.keys(), ...old.keys()])]
    .filter((name) => old.get(name) !== now.get(name))
    .map((name) => ({ manifest, name, from: old.get(name), to: now.get(name) }))
}

/** Such as `added left-pad ^1.3.0`. */
export function describeDependency({ name, from, to }: DependencyChange): string {
  if (from === undefined) return `added ${name} ${to}`.trim()
  if (to === undefined) return `removed ${name} ${from}`.trim()
  return `changed ${name} from ${from || 'any version'} to ${to || 'any version'}`
}

/** A package may be listed more than once, such as for tests and for an extra. */
function versionsByName(dependencies: Dependency[]): Map<string, string> {
  const versions = new Map<string, Set<string>>()
  for (const [name, version] of dependencies) versions.set(name, (versions.get(name) ?? new Set<string>()).add(version))
  return new Map([...versions].map(([name, all]) => [name, [...all].filter(Boolean).sort().join(' and ')]))
}

function readPackageJson(text: string): Dependency[] {
  const manifest = parsePackageJson(text) ?? {}
  const groups = ['dependencies', 'devDependencies', 'peerDependencies', 'optionalDependencies']
  return groups.flatMap((group) => [...stringEntries(manifest[group])])
}

function readPyproject(text: string): Dependency[] {
  const manifest = parseToml(text)
  const at = (path: string) => valueAt(manifest, path.split('.'))
  const lists = [
    ...['project.dependencies', 'build-system.requires', 'tool.uv.dev-dependencies'].map(at),
    ...['project.optional-dependencies', 'dependency-groups', 'tool.pdm.dev-dependencies'].map(at).flatMap(valuesOf),
  ]
  const poetryTables = [
    ...['tool.poetry.dependencies', 'tool.poetry.dev-dependencies'].map(at),
    ...valuesOf(at('tool.poetry.group')).map((group) => valueAt(group, ['dependencies'])),
  ]
  const lines = lists.flat().filter((line) => typeof line === 'string')
  return [...readRequirements(lines), ...poetryTables.flatMap(readDependencyTable)]
}

function readRequirements(lines: string[]): Dependency[] {
  return lines.flatMap((line): Dependency[] => {
    const requirement = line
      .replace(/(^|\s)#.*|\s--hash.*|\\\s*$/gs, '')
      .replace(/^\s*(-e|--editable)\s+/, '')
      .trim()
    if (/^[\w+]+:\/\//.test(requirement)) return [[requirement, '']]
    const [, name, version = ''] = /^([a-z\d][\w.-]*)\s*(.*)$/i.exec(requirement) ?? []
    return name ? [[name.toLowerCase().replace(/[_.]/g, '-'), version]] : []
  })
}

function readGoMod(text: string): Dependency[] {
  const directives = [...text.matchAll(/^require\s*(?:\(([\s\S]*?)^\)|(.*))/gm)]
  const lines = directives.flatMap(([, block, line]) => (block ?? line ?? '').split('\n'))
  return lines.flatMap((line): Dependency[] => {
    const [, name, version = ''] = /^\s*([^\s/]\S*)\s+(v\S+)/.exec(line) ?? []
    // `go get` marks a module as indirect until `go mod tidy` has run, even if the code imports it.
    return name ? [[name, version]] : []
  })
}

function readCargoToml(text: string): Dependency[] {
  const manifest = parseToml(text)
  const owners = [manifest, manifest?.workspace, ...valuesOf(manifest?.target)]
  const groups = ['dependencies', 'dev-dependencies', 'build-dependencies']
  return owners.flatMap((owner) => groups.flatMap((group) => readDependencyTable(valueAt(owner, [group]))))
}

/** Cargo and Poetry give either a version, or a table with a version or a source. */
function readDependencyTable(table: unknown): Dependency[] {
  return Object.entries(isTable(table) ? table : {}).map(([name, value]) => {
    const parts = [
      value,
      ...['version', 'git', 'rev', 'tag', 'branch', 'url', 'path'].map((key) => valueAt(value, [key])),
    ]
    return [name, parts.filter((part) => typeof part === 'string').join(' ')]
  })
}

function readPom(text: string): Dependency[] {
  const xml = text.replace(/<!--.*?-->|<exclusions>.*?<\/exclusions>/gs, '')
  const textOf = (tag: string, within: string) => within.split(`<${tag}>`)[1]?.split('<')[0]?.trim()
  return [...xml.matchAll(/<dependency>(.*?)<\/dependency>/gs)].map(([, dependency = '']) => {
    const version = textOf('version', dependency) ?? ''
    const name = ['groupId', 'artifactId'].map((tag) => textOf(tag, dependency)).join(':')
    return [name, version.replace(/\$\{(.+?)\}/g, (reference, property) => textOf(property, xml) ?? reference)]
  })
}

function valuesOf(table: unknown): unknown[] {
  return isTable(table) ? Object.values(table) : []
}
