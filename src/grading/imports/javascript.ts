import { posix } from 'node:path'
import { parse } from 'jsonc-parser'
import { joinPath } from '../../runners/index.js'
import { beside, filesAround, type ImportingFile, numberStrings } from './reader.js'

const specifiers = /(?<![\w$.])(?:from|import|(?:import|require|require\.resolve)\s*\()\s*"(\d+)"(?!\s*\+)/g
const fromOwnFolder =
  /(?<![\w$.])(?:import|require)\s*\(\s*(?:(?:\w+\.)?(?:join|resolve)\(\s*)?(?:__dirname|import\.meta\.dirname)((?:\s*[,+]\s*"\d+")+)\s*\)/g
const extensions = ['.ts', '.tsx', '.js', '.jsx', '.mjs', '.cjs', '.mts', '.cts', '.json', '.vue', '.svelte', '.d.ts']

export async function javascriptImports(source: ImportingFile): Promise<string[][]> {
  const { code, stringAt } = numberStrings(source.text, 'javascript')
  const names = [
    ...[...code.matchAll(specifiers)].map(([, number]) => stringAt(number).replace(/\?.*/, '')),
    ...[...code.matchAll(fromOwnFolder)].map(([, parts = '']) =>
      ['.', ...(parts.match(/\d+/g) ?? []).map(stringAt)].join('/'),
    ),
  ]
  const imports: string[][] = []
  for (const name of new Set(names)) {
    const targets = /^\.\.?(\/|$)/.test(name) ? [beside(source.path, name)] : await findAliasTargets(source, name)
    imports.push(targets.flatMap(withEndings))
  }
  return imports
}

function withEndings(target: string): string[] {
  // TypeScript is imported by the name that it has once compiled.
  const compiled = ['.$1ts', '.tsx', '.d.$1ts'].map((extension) => target.replace(/\.([cm]?)jsx?$/, extension))
  const stems = [target, joinPath(target, 'index')]
  return [target, ...compiled, ...stems.flatMap((stem) => extensions.map((extension) => stem + extension))]
}

/** Where a name that is not relative may lead within the project. */
async function findAliasTargets(source: ImportingFile, name: string): Promise<string[]> {
  if (name.startsWith('node:')) return []
  const targets: string[] = []
  const configs = ['tsconfig.json', 'tsconfig.app.json', 'tsconfig.base.json', 'jsconfig.json']
  for (const file of configs.flatMap((config) => filesAround(source, config))) {
    const options = propertyOf(await readJsonc(source, file), 'compilerOptions')
    const baseUrl = propertyOf(options, 'baseUrl')
    const base = beside(file, typeof baseUrl === 'string' ? baseUrl : '')
    targets.push(...applyPathMap(propertyOf(options, 'paths'), name).map((target) => joinPath(base, target)))
    if (typeof baseUrl === 'string') targets.push(joinPath(base, name))
  }
  const [manifest = 'package.json'] = filesAround(source, 'package.json')
  const conventional = { '@/*': ['src/*', '*'], '~/*': ['src/*', 'app/*', '*'], '$lib/*': 'src/lib/*' }
  const maps = [propertyOf(await readJsonc(source, manifest), 'imports'), conventional]
  targets.push(...maps.flatMap((map) => applyPathMap(map, name)).map((target) => beside(manifest, target)))
  return [...targets, ...(await findPackageTargets(source, name))]
}

const packages = new WeakMap<ImportingFile['folders'], Promise<[string, unknown][]>>()

/** Where a name leads that begins with that of one of the project's own packages. */
async function findPackageTargets(source: ImportingFile, name: string): Promise<string[]> {
  const read = () => {
    const manifests = source.project.files.filter((file) => posix.basename(file) === 'package.json')
    return Promise.all(manifests.map(async (file): Promise<[string, unknown]> => [file, await readJsonc(source, file)]))
  }
  const known = packages.get(source.folders) ?? read()
  packages.set(source.folders, known)
  return (await known).flatMap(([file, manifest]) => {
    const own = propertyOf(manifest, 'name')
    if (typeof own !== 'string' || !`${name}/`.startsWith(`${own}/`)) return []
    const [inner, exported] = [`.${name.slice(own.length)}`, propertyOf(manifest, 'exports')]
    const entries =
      inner === '.' ? stringsIn([propertyOf(exported, '.') ?? exported, propertyOf(manifest, 'main')]) : []
    return [...applyPathMap(exported, inner), ...entries, inner].map((target) => beside(file, target))
  })
}

/** Looks a name up in a map whose keys and values may each hold one `*`. */
function applyPathMap(map: unknown, name: string): string[] {
  return Object.entries(map ?? {}).flatMap(([key, value]) => {
    const [head = '', tail] = key.split('*')
    if (tail === undefined ? name !== key : !name.startsWith(head) || !name.endsWith(tail)) return []
    const middle = name.slice(head.length, name.length - (tail ?? '').length)
    return stringsIn(value).map((target) => target.replace('*', () => middle))
  })
}

function stringsIn(value: unknown): string[] {
  return typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn)
}

function propertyOf(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? Reflect.get(value, name) : undefined
}

/** TypeScript's settings may hold comments and trailing commas. */
async function readJsonc({ project }: ImportingFile, path: string): Promise<unknown> {
  return parse((await project.read(path)) ?? '')
}
