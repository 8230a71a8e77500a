import { posix } from 'node:path'
import picomatch from 'picomatch'
import { joinPath } from '../../runners/index.js'
import { beside, filesAround, type ImportingFile, numberStrings } from './reader.js'

/** An import brings in every file of a package, and a file needs the rest of its own. */
export async function goImports(source: ImportingFile): Promise<string[][]> {
  const { path, text, project, folders } = source
  const { code, stringAt } = numberStrings(text, 'go')
  const [manifest = 'go.mod'] = filesAround(source, 'go.mod')
  const module = /^module\s+"?([^\s"]+)/m.exec((await project.read(manifest)) ?? '')?.[1]
  const imported = [...code.matchAll(/^import\s*(\([^)]*\)|.*)/gm)]
    .flatMap(([, list = '']) => [...list.matchAll(/"(\d+)"/g)].map(([, number]) => stringAt(number)))
    .flatMap((name) =>
      module && `${name}/`.startsWith(`${module}/`) ? beside(manifest, name.slice(module.length)) : [],
    )
  const sources = [beside(path), ...imported]
    .flatMap((folder) => folders.get(folder) ?? [])
    .filter((file) => /(?<!_test)\.go$/.test(file))
  const patterns = [...text.matchAll(/^\s*\/\/go:embed (.+)/gm)]
    .flatMap(([, list = '']) => list.match(/[^\s"`]+/g) ?? [])
    .map((pattern) => beside(path, pattern.replace(/^all:/, '')))
  const isEmbedded = picomatch(patterns.flatMap((pattern) => [pattern, `${pattern}/**`]).filter(Boolean))
  const embedded = patterns.length > 0 ? [...folders.values()].flat().filter((file) => isEmbedded(file)) : []
  return [...sources, ...embedded].map((file) => [file])
}

export function rustImports({ path, text }: ImportingFile): string[][] {
  const { code, stringAt } = numberStrings(text, 'rust')
  const { name } = posix.parse(path)
  // Any file may be a crate's root, whose modules lie beside it.
  const moduleFolders = /^(mod|lib|main)$/.test(name) ? [beside(path)] : [beside(path, name), beside(path)]
  const modules = code.matchAll(/(?:#\[path\s*=\s*"(\d+)"\]\s*(?:pub\S*\s+)?)?\bmod\s+(?:r#)?(\w+)\s*;/g)
  const included = code.matchAll(/\binclude(?:_str|_bytes)?!\s*\(\s*"(\d+)"/g)
  return [
    ...[...modules].map(([, given, module = '']) =>
      given
        ? [beside(path, stringAt(given))]
        : moduleFolders.flatMap((folder) => [joinPath(folder, `${module}.rs`), joinPath(folder, module, 'mod.rs')]),
    ),
    ...[...included].map(([, number]) => [beside(path, stringAt(number))]),
  ]
}

/** A class is taken to lie in the file of its name, in a folder that spells its package. */
export function jvmImports({ text, folders }: ImportingFile): string[][] {
  const { code } = numberStrings(text, 'java')
  const used = new Set(code.match(/\b[A-Z]\w*/g))
  const statements = [...code.matchAll(/^\s*(?:package|import(?:\s+static)?)\s+((?:[a-z_]\w*\b\.?)+)([A-Z]\w*)?/gm)]
  return statements.flatMap(([, dotted = '', named]) => {
    const ending = `/${dotted.replace(/\.$/, '').replaceAll('.', '/')}`
    return [...folders]
      .flatMap(([folder, files]) => (`/${folder}`.endsWith(ending) ? files : []))
      .filter((file) => {
        const { name, ext } = posix.parse(file)
        return /^\.(java|kt|scala)$/.test(ext) && (named ? name === named : used.has(name))
      })
      .map((file) => [file])
  })
}
