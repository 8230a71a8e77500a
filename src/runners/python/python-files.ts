import { posix } from 'node:path'
import { escapeGlob } from '../files/paths.js'
import type { LanguageTraits, ProjectFiles } from '../runner.js'
import { pythonDetector } from './detect-commands.js'

export const python: LanguageTraits = {
  language: 'python',
  manifests: ['pyproject.toml', 'setup.py', 'setup.cfg', 'pytest.ini', 'tox.ini', 'manage.py', 'requirements.txt'],
  canRun: isPythonFile,
  loadsFilesApart: true,
  detector: pythonDetector,
}

/** Python loads these by itself when it starts, in any form that it can import. */
export const startupHooks = ['sitecustomize', 'usercustomize'].flatMap((name) => [`**/${name}.*`, `**/${name}/**`])

const takesValue = /^--(with|extra|group|only-group|python|package|source|rcfile|omit|include|data-file)$/
const testFolderName = /^(testing|specs?|e2e|(.*[_-])?tests?([_-].*)?|unittests?|testsuite)$/

export function isPythonFile(file: string): boolean {
  return file.endsWith('.py')
}

export function isPythonTestFile(file: string): boolean {
  return /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/.test(file)
}

export function isPlainUnittest(text: string): boolean {
  return /\bTestCase\b/.test(text) && !/\bpytest\b|^(async )?def test/m.test(text)
}

/** The words after `python [options]`, or undefined if the words don't start Python. */
function afterPython([program = '', ...rest]: string[]): string[] | undefined {
  if (!/^(python|pypy)[\d.]*$|^py$/.test(posix.basename(program))) return undefined
  while (/^-(?![mc])/.test(rest[0] ?? '')) rest.splice(0, /^-[WX]$/.test(rest[0] ?? '') ? 2 : 1)
  return rest
}

/** The program and arguments that the words come down to, past `uv run`, `python -m` and `coverage run`. */
export function stripPythonWrappers(words: string[]): string[] {
  const [program = '', verb, ...rest] = words
  const name = posix.basename(program)
  if (verb === 'run' && /^(uv|poetry|pipenv|pdm|hatch|rye|coverage3?)$/.test(name)) {
    const start = rest.findIndex((word, index) => !word.startsWith('-') && !takesValue.test(rest[index - 1] ?? ''))
    return start < 0 ? [] : stripPythonWrappers(rest.slice(start))
  }
  const inner = afterPython(words)
  if (!inner) return words
  const [first = '', ...others] = inner
  return stripPythonWrappers(first === '-m' ? others : [first.replace(/^-m/, ''), ...others])
}

/** Globs for test files, and for the folders that hold nothing but tests. `named` are paths from the settings. */
export function testGlobs(project: ProjectFiles, named: string[]): string[] {
  const usual = ['**/test_*.py', '**/*_test.py', '**/tests.py', '**/tests/**', 'test/**', '**/__snapshots__/**']
  const paths = named.map((path) => posix.normalize(path.split('::')[0] ?? '').replace(/\/$/, ''))
  const files = project.files.filter(
    (file) => isPythonFile(file) && paths.includes(file) && /test|spec|check/i.test(file),
  )
  const holders = [...paths, ...project.files.filter(isPythonTestFile).map(posix.dirname)]
  // A named folder may be the package itself, as for doctests.
  const folders = holders.flatMap((path) => {
    const parts = path.split('/')
    const depth = parts.findIndex((part) => testFolderName.test(part))
    const folder = parts.slice(0, depth + 1).join('/')
    return depth >= 0 && !isShipped(project, folder, paths) ? [`${escapeGlob(folder)}/**`] : []
  })
  return [...new Set([...usual, ...files.map(escapeGlob), ...folders])]
}

/** A folder such as `pkg/testing` or `test_tools` may be a part of the product that has tests of its own. */
function isShipped(project: ProjectFiles, folder: string, named: string[]): boolean {
  const isPlainlyTests = /^tests?$|^(unit|integration|functional|e2e)_?tests$/.test(posix.basename(folder))
  return !isPlainlyTests && !named.includes(folder) && project.files.includes(`${folder}/__init__.py`)
}

/** The project's files that a dotted module name may stand for. */
export function filesOfModule(project: ProjectFiles, name: string): string[] {
  const path = name.replaceAll('.', '/')
  const endings = [`/${path}.py`, `/${path}/__init__.py`]
  return project.files.filter((file) => endings.some((ending) => `/${file}`.endsWith(ending)))
}

export function quotedModuleNames(code: string): string[] {
  return code.match(/(?<=["'])[\w.]+(?=["'])/g) ?? []
}
