import { posix } from 'node:path'
import { joinPath } from '../../runners/index.js'
import { beside, codeOf, filesAround, type ImportingFile } from './reader.js'

// The last choice is a regular expression, whose quotes open no string.
const tokens =
  /\/\/.*|\/\*[\s\S]*?\*\/|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[\s\S]|[^`\\])*`)|\/(?<=[(,=:[!&|?]\s?\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\//g
const specifiers = /(?<![\w$.])(?:from|import|(?:import|require|require\.resolve)\s*\()\s*"(\d+)"(?!\s*\+)/g
const fromOwnFolder =
  /(?<![\w$.])(?:import|require)\s*\(\s*(?:(?:\w+\.)?(?:join|resolve)\(\s*)?(?:__dirname|import\.meta\.dirname)((?:\s*[,+]\s*"\d+")+)\s*\)/g
const extensions = ['.ts', '.tsx', '.js', '.jsx', '.mjs', '.cjs', '.mts', '.cts', '.json', '.vue', '.svelte', '.d.ts']

export async function javascriptImports(source: ImportingFile): Promise<string[][]> {
  const { code, stringAt } = codeOf(source.text, tokens)
  const names = [
    ...[...code.matchAll(specifiers)].map(([, number]) => stringAt(number).replace(/\?.*/, '')),
    ...[...code.matchAll(fromOwnFolder)].map(([, parts = '']) =>
      ['.', ...(parts.match(/\d+/g) ?? []).map(stringAt)].join('/'),
    ),
  ]
  const imports: string[][] = []
  for (const name of new Set(names)) {
    const targets = /^\.\.?(\/|$)/.test(name) ? [beside(source.path, name)] : await aliasTargets(source, name)
    imports.push(targets.flatMap(spellingsOf))
  }
  return imports
}

function spellingsOf(target: string): string[] {
  // TypeScript is imported by the name that it has once compiled.
  const compiled = ['.$1ts', '.tsx', '.d.$1ts'].map((extension) => target.replace(/\.([cm]?)jsx?$/, extension))
  const stems = [target, joinPath(target, 'index')]
  return [target, ...compiled, ...stems.flatMap((stem) => extensions.map((extension) => stem + extension))]
}

/** Where a name that is not relative may lead within the project. */
async function aliasTargets(source: ImportingFile, name: string): Promise<string[]> {
  if (name.startsWith('node:')) return []
  const targets: string[] = []
  const configs = ['tsconfig.json', 'tsconfig.app.json', 'tsconfig.base.json', 'jsconfig.json']
  for (const file of configs.flatMap((config) => filesAround(source, config))) {
    const options = fieldOf(await readJson(source, file), 'compilerOptions')
    const baseUrl = fieldOf(options, 'baseUrl')
    const base = beside(file, typeof baseUrl === 'string' ? baseUrl : '')
    targets.push(...mapped(fieldOf(options, 'paths'), name).map((target) => joinPath(base, target)))
    if (typeof baseUrl === 'string') targets.push(joinPath(base, name))
  }
  const [manifest = 'package.json'] = filesAround(source, 'package.json')
  const conventional = { '@/*': ['src/*', '*'], '~/*': ['src/*', 'app/*', '*'], '$lib/*': 'src/lib/*' }
  const maps = [fieldOf(await readJson(source, manifest), 'imports'), conventional]
  targets.push(...maps.flatMap((map) => mapped(map, name)).map((target) => beside(manifest, target)))
  return [...targets, ...(await workspaceTargets(source, name))]
}

const packages = new WeakMap<ImportingFile['folders'], Promise<[string, unknown][]>>()

/** Where a name leads that begins with that of one of the project's own packages. */
async function workspaceTargets(source: ImportingFile, name: string): Promise<string[]> {
  const read = () => {
    const manifests = source.project.files.filter((file) => posix.basename(file) === 'package.json')
    return Promise.all(manifests.map(async (file): Promise<[string, unknown]> => [file, await readJson(source, file)]))
  }
  const known = packages.get(source.folders) ?? read()
  packages.set(source.folders, known)
  return (await known).flatMap(([file, manifest]) => {
    const own = fieldOf(manifest, 'name')
    if (typeof own !== 'string' || !`${name}/`.startsWith(`${own}/`)) return []
    const [inner, exported] = [`.${name.slice(own.length)}`, fieldOf(manifest, 'exports')]
    const entries = inner === '.' ? stringsIn([fieldOf(exported, '.') ?? exported, fieldOf(manifest, 'main')]) : []
    return [...mapped(exported, inner), ...entries, inner].map((target) => beside(file, target))
  })
}

/** Looks a name up in a map whose keys and values may each hold one `*`. */
function mapped(map: unknown, name: string): string[] {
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

function fieldOf(value: unknown, name: string): unknown {
  return typeof value === 'object' && value !== null ? Reflect.get(value, name) : undefined
}

/** TypeScript's settings may hold comments and trailing commas. */
async function readJson({ project }: ImportingFile, path: string): Promise<unknown> {
  const text = (await project.read(path)) ?? ''
  try {
    return JSON.parse(text.replace(/("(?:\\.|[^"\\])*")|\/\/.*|\/\*[\s\S]*?\*\//g, '$1').replace(/,(?=\s*[}\]])/g, ''))
  } catch {
    return undefined
  }
}
