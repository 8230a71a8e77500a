import { posix } from 'node:path'
import { isPythonFile, type ProjectFiles, parsePackageJson } from '../../runners/index.js'
import { memoize } from '../../support/index.js'

/**
 * Which files a file may load, going by names alone. That errs towards too many, and so sees through aliases, source
 * roots and compiled copies, none of which can be resolved without the project's own tools.
 */
export class ImportGraph {
  readonly #byName = new Map<string, string[]>()
  readonly #directImportsOf = memoize((file) => this.#readImports(file))

  private constructor(private readonly project: ProjectFiles) {}

  static async build(project: ProjectFiles, code: string[]): Promise<ImportGraph> {
    const imports = new ImportGraph(project)
    for (const file of code) {
      const stem = posix.parse(file).name
      imports.#add(stem, file)
      if (/^(index|__init__)$/.test(stem)) imports.#add(posix.basename(posix.dirname(file)), file)
    }
    for (const manifest of project.files.filter((file) => posix.basename(file) === 'package.json')) {
      const { name, main, exports } = parsePackageJson(await project.read(manifest)) ?? {}
      const stems = ['index', ...(JSON.stringify([main, exports]).match(/[\w-]+(?=\.[cm]?[jt]s)/g) ?? [])]
      const folder = posix.dirname(manifest)
      const entries = stems
        .flatMap((stem) => imports.#byName.get(stem) ?? [])
        .filter((file) => folder === '.' || file.startsWith(folder))
      for (const file of entries) for (const key of ['', posix.basename(String(name))]) imports.#add(key, file)
    }
    return imports
  }

  /** The files themselves, then what they may load, the nearest first. */
  async findLoadedFiles(files: string[]): Promise<string[]> {
    const found = new Set(files)
    for (const file of found) for (const other of await this.#directImportsOf(file)) found.add(other)
    return [...found]
  }

  #add(name: string, file: string): void {
    this.#byName.set(name, [...(this.#byName.get(name) ?? []), file])
  }

  async #readImports(file: string): Promise<string[]> {
    const text = (await this.project.read(file)) ?? ''
    const names = isPythonFile(file) ? pythonNames(text, file) : scriptNames(text)
    return [...new Set(names)]
      .flatMap((name) => this.#byName.get(name) ?? [])
      .filter((other) => isPythonFile(other) === isPythonFile(file))
  }
}

function pythonNames(text: string, file: string): string[] {
  const statements =
    text.match(/^\s*(from \S+ )?import (\([^)]*\)|.*)|(patch|import_module|setattr)\(\s*['"][\w.]+/gm) ?? []
  // `from . import a` names a package by where it is.
  const packages = [...text.matchAll(/^\s*from (\.+) import/gm)].flatMap(
    ([, dots = '']) => file.split('/').at(-1 - dots.length) ?? [],
  )
  return ['conftest', ...packages, ...statements.flatMap((statement) => statement.match(/\w+/g) ?? [])]
}

function scriptNames(text: string): string[] {
  const specifiers = [...text.matchAll(/\b(?:from|import|require\w*|mock)\s*\(?\s*['"`]([^'"`\n]+)['"`]/g)]
  return specifiers.flatMap(([, path = '']) => {
    const name = posix.basename(path).replace(/\.[cm]?[jt]sx?$/, '')
    // A folder stands for its entry point, whose source may lie elsewhere.
    return /^(\.+|dist|build|lib|src)$/.test(name) ? ['', 'index', name] : [name]
  })
}
