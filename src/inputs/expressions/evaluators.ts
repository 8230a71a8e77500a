import { cpSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { assetPath, maskSource } from '../../support/index.js'
import type { Expression } from './expression.js'

type Variables = Record<string, string>

/** The program in assets/expressions that evaluates one language. */
export interface Evaluator {
  /** Copies it into a folder that the sandbox can read, wherever tieoff itself is installed. */
  install(folder: string): void
  /** It takes the path of a job as one more argument. */
  argv(folder: string): string[]
  /** What it adds to the variables that a command would have. */
  env(given: Readonly<Variables>): Variables
  prepareSource(source: string): string
}

const firstPython = 'exec "$(command -v python3 || echo python)" "$@"'

const python: Evaluator = {
  install: (folder) => cpSync(assetPath('expressions/python'), folder, { recursive: true }),
  argv: (folder) => ['/bin/sh', '-c', firstPython, 'sh', '-B', '-u', join(folder, 'tieoff_evaluator.py')],
  env: ({ PYTHONHASHSEED = '0', PYTHONPATH = '' }) => ({
    PYTHONHASHSEED,
    PYTHONIOENCODING: 'utf-8:backslashreplace',
    // The evaluator puts it back once it has loaded, so that no module of the project stands in for one of its own.
    PYTHONPATH: '',
    TIEOFF_PYTHONPATH: PYTHONPATH,
  }),
  prepareSource: (source) => source,
}

const js: Evaluator = {
  install(folder) {
    cpSync(assetPath('expressions/js'), folder, { recursive: true })
    const { top, paths } = findLoaderFiles()
    for (const path of paths) cpSync(join(top, path), join(folder, 'jiti', path))
  },
  argv: (folder) => ['node', join(folder, 'evaluator.cjs')],
  env: () => ({}),
  prepareSource(source) {
    // Node's own `import()` could not load TypeScript, and would look for files beside the evaluator.
    const { masked } = maskSource(source, 'javascript')
    const isCode = (at: number) => masked.startsWith('import', at)
    return source.replace(/(?<![\w$.])import(?=\s*\()/g, (word, at: number) => (isCode(at) ? 'jitiImport' : word))
  },
}

export const evaluators: Record<Expression['language'], Evaluator> = { python, js }

/** The files of jiti, which loads a project's JavaScript and TypeScript. */
export function findLoaderFiles(): { top: string; paths: string[] } {
  const top = dirname(createRequire(import.meta.url).resolve('jiti/package.json'))
  return { top, paths: ['package.json', 'LICENSE', 'dist/jiti.cjs', 'dist/babel.cjs'] }
}
