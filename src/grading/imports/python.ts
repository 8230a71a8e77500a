import { joinPath } from '../../runners/index.js'
import { beside, foldersAround, type ImportingFile, numberStrings } from './reader.js'

const statements = /(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|[^\n;]*)/gm

export function pythonImports(source: ImportingFile): string[][] {
  const { code, stringAt } = numberStrings(source.text, 'python')
  const modules = [...code.replace(/\\\r?\n/g, ' ').matchAll(statements)].flatMap(([, from, list = '']) => {
    const names = list.split(',').flatMap((item) => /[\w.]+/.exec(item)?.[0] ?? [])
    // What is imported from a package may be a module of it.
    return from ? [from, ...names.map((name) => (from.endsWith('.') ? from + name : `${from}.${name}`))] : names
  })
  const dynamic = [...code.matchAll(/\b(?:import_module|__import__)\(\s*"(\d+)"/g)].map(([, number]) =>
    stringAt(number),
  )
  const roots = rootsOf(source)
  return [...new Set([...modules, ...dynamic])].flatMap((module) => {
    const [, dots = '', dotted = ''] = /^(\.*)(.*)$/.exec(module) ?? []
    const bases = dots ? [beside(source.path, '../'.repeat(dots.length - 1))] : roots
    const parts = dotted.split('.')
    // Importing a module runs each package on the way to it.
    return parts.map((_, index) =>
      bases
        .map((base) => joinPath(base, ...parts.slice(0, index + 1)))
        .flatMap((stem) => [joinPath(stem, '__init__.py'), `${stem}.py`]),
    )
  })
}

/** The folders that may be on the module path: those around the file that are not packages, and their `src` or `lib`. */
function rootsOf({ path, folders }: ImportingFile): string[] {
  return foldersAround(path)
    .filter((folder) => folder === '' || !folders.get(folder)?.includes(`${folder}/__init__.py`))
    .flatMap((folder) => [folder, joinPath(folder, 'src'), joinPath(folder, 'lib')])
}
