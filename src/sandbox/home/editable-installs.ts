import { basename, dirname, join } from 'node:path'
import { listFolder, readOrEmpty } from '../../support/index.js'
import { searchPath } from '../programs.js'
import { globInHome, globPaths } from './home-paths.js'

/** Where one of Python's editable installs imports from. */
export interface EditableInstall {
  /** A folder of modules, or with `module`, the folder or file of that one, perhaps without its `.py`. */
  path: string
  module?: string
}

/** The folders in which the user's Pythons may be installed. */
export function listPythonPrefixes(): string[] {
  return [...new Set([...globInHome(['.local', '.pyenv/versions/*']), ...searchPath().map(dirname)])]
}

/** Reads `.pth` files, and the import hooks of setuptools and of the `editables` package, which Hatch and PDM use. */
export function readEditableInstalls(prefixes: string[]): EditableInstall[] {
  const pointers = ['*.pth', '_*editable*.py'].map((name) => `lib/python*/site-packages/${name}`)
  const files = prefixes.flatMap((prefix) => pointers.flatMap((pointer) => globPaths(join(prefix, pointer))))
  return files.flatMap((file): EditableInstall[] => {
    const text = readOrEmpty(file).toString()
    if (file.endsWith('.pth')) return (text.match(/^\/.*/gm) ?? []).map((path) => ({ path: path.trimEnd() }))
    const mappings = text.match(/^(MAPPING|F\.map_module).*/gm)?.join('\n') ?? ''
    return [...mappings.matchAll(/'([\w.]+)'[:,] '(\/[^']+)'/g)].map(([, module, path = '']) => ({
      module,
      path: path.replace(/(\/__init__)?\.py$/, ''),
    }))
  })
}

/** The modules that an install imports from. The rest of its project, such as a `.env`, is not needed. */
export function listEditableModules({ path, module }: EditableInstall): string[] {
  if (module) return [path, `${path}.py`]
  const isModule = (entry: string) =>
    !/^(tests?|conftest\.py)$/.test(basename(entry)) &&
    [entry, ...listFolder(entry)].some((name) => /\.(py|so)$/.test(name))
  return listFolder(path)
    .map((name) => join(path, name))
    .filter(isModule)
}
