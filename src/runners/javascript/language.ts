import { posix } from 'node:path'
import { parsePackageJson, stringEntries } from '../files/package-json.js'
import { joinPath } from '../files/paths.js'
import type { LanguageTraits, ProjectFiles, Runner } from '../runner.js'
import { javaScriptDetector } from './detect-commands.js'

export const javaScript: LanguageTraits & Pick<Runner, 'isTestFile'> = {
  language: 'javascript',
  manifests: ['package.json'],
  canRun: isJavaScriptFile,
  isTestFile: isJavaScriptTestFile,
  loadsFilesApart: true,
  usesTestScript: true,
  detector: javaScriptDetector,
}

/** The module that a test file takes `test` from. One that is later in the list may only lend it `expect`. */
export function importedTestModule(text: string): string | undefined {
  // node:test's mocks serve under any runner.
  const rest = text.replace(/\{\s*mock\s*\}\s*(from\s*|=\s*require\()['"]node:test['"]/, "''")
  return ['node:test', 'vitest', '@jest/globals', 'bun:test', 'mocha'].find((module) => importsModule(rest, module))
}

export function importsUndrivenRunner(text: string): boolean {
  return ['ava', 'tap', 'tape', 'uvu'].some((module) => importsModule(text, module))
}

export function usesTestGlobals(text: string): boolean {
  return /^\s*(describe|it|test)(\.\w+)*\(/m.test(text)
}

export const scriptEndings = '{js,jsx,mjs,cjs,ts,tsx,mts,cts}'

export function isJavaScriptFile(file: string): boolean {
  return /\.([cm]?[jt]s|[jt]sx)$/.test(file) && !/\.d\.[cm]?ts$/.test(file)
}

export function isJavaScriptTestFile(file: string): boolean {
  if (!isJavaScriptFile(file) || /(^|\/)_*(fixtures?|helpers?|mocks|support|node_modules)_*\//.test(file))
    return isMarked(file)
  const name = posix.basename(file).replace(/\.\w+$/, '')
  const isHelper = /^[_.]|(^|[._-])(helpers?|utils?|setup|teardown|common|fixtures?|mocks?|config)$/i.test(name)
  return (
    isMarked(file) ||
    (!isHelper && (/(^|\/)(tests?|__tests__)\//.test(file) || /^tests?$|^test-|[_-](test|spec)$/.test(name)))
  )
}

function isMarked(file: string): boolean {
  return isJavaScriptFile(file) && /\.(test|spec)(-d)?\.\w+$/.test(file)
}

function specifiersIn(text: string): string[] {
  const pattern =
    /(?:^[ \t]*(?:import\b[^'"`;]*?|export\b[^'"`;=]*?\bfrom\s*)|(?<!['"`].*)\b(?:require|import)\(\s*)['"]([^'"\n]+)['"]/gm
  return [...text.matchAll(pattern)].map(([, specifier = '']) => specifier)
}

export function importsModule(text: string, module: string): boolean {
  return text.includes(module) && specifiersIn(text).includes(module)
}

/** The files of the project that a path, with or without its ending, could mean. */
export function resolveSpecifier({ files }: ProjectFiles, dir: string, specifier: string): string[] {
  const path = joinPath(dir, specifier.replace(/^<rootDir>\/?|^\$\{\w+\}\/|^\//, './'))
  const stem = (file: string) => file.replace(/(\/index)?\.\w+$/, '')
  return files.filter(
    (file) =>
      file === path ||
      (/\.(json|[cm]?[jt]sx?)$/.test(file) && (stem(file) === path || file === path.replace(/js$/, 'ts'))),
  )
}

export async function findLocalImports(project: ProjectFiles, file: string): Promise<string[]> {
  const specifiers = specifiersIn((await project.read(file)) ?? '').filter((specifier) => specifier.startsWith('.'))
  return specifiers.flatMap((specifier) => resolveSpecifier(project, posix.dirname(file), specifier))
}

export async function dependsOn(project: ProjectFiles, name: string): Promise<boolean> {
  const manifest = parsePackageJson(await project.read('package.json'))
  return (
    stringEntries(manifest?.devDependencies).has(name) ||
    stringEntries(manifest?.dependencies).has(name) ||
    manifest?.[name] !== undefined
  )
}

/** Whether a test file of this package, and not of one inside it, imports the module. */
export async function testsImport(project: ProjectFiles, module: string): Promise<boolean> {
  for (const file of withoutInnerPackages(project).filter(isJavaScriptTestFile)) {
    if (importsModule((await project.read(file)) ?? '', module)) return true
  }
  return false
}

export function withoutInnerPackages({ files }: ProjectFiles): string[] {
  const inner = files.filter((file) => file.endsWith('/package.json')).map((file) => `${posix.dirname(file)}/`)
  return files.filter((file) => !inner.some((dir) => file.startsWith(dir)))
}
