import { join, posix } from 'node:path'
import { escapeGlob, isOutside, joinPath } from '../files/paths.js'
import { readRegularFile } from '../files/read.js'
import type { ProjectFiles } from '../runner.js'
import { valuesAt } from './javascript-surface.js'
import {
  findLocalImports,
  importedTestModule,
  importsModule,
  isJavaScriptFile,
  isJavaScriptTestFile,
  withoutInnerPackages,
} from './language.js'

const saysTests = /(^|[^a-z])(tests?|specs?|e2e|playwright|integration|acceptance)([^a-z]|$)/i
const takesTest = /\bimport\s+(test\b|[\w\s,]*\{[^}]*\btest\b)|\{[^{}]*\btest\b[^{}]*\}\s*=\s*require\(/
const takesFixtures = /\(\s*\{[^}]*\b(page|context|browser|request)\b[^}]*\}[\w\s,]*\)\s*=>/
const localAddress = /https?:\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d+)?(?![\w.:-])/g

const importsPlaywright = (text: string) =>
  ['@playwright/test', 'playwright/test'].some((module) => importsModule(text, module))

export const isPlaywrightTestName = (file: string) =>
  isJavaScriptTestFile(file) || (isJavaScriptFile(file) && /\.(e2e|pw|setup|teardown)\.\w+$/.test(file))

/** The package's own configurations, the outermost first. */
export function findConfigs(project: ProjectFiles): string[] {
  return withoutInnerPackages(project)
    .filter((file) => /(^|\/)playwright\.config\.[cm]?[jt]s$/.test(file))
    .sort((a, b) => a.length - b.length)
}

/** Whether a file takes `test` from Playwright: by itself, or through the project's fixtures. */
export async function isPlaywrightTest(project: ProjectFiles, file: string): Promise<boolean> {
  const text = (await project.read(file)) ?? ''
  if (!takesTest.test(text) || importedTestModule(text)) return false
  const reached = new Set([file])
  for (const each of reached) {
    if (importsPlaywright((await project.read(each)) ?? '')) return true
    for (const imported of await findLocalImports(project, each)) reached.add(imported)
  }
  // The fixtures may be sealed, or imported by an alias.
  return takesFixtures.test(text) && findConfigs(project).length > 0
}

async function findTests(project: ProjectFiles): Promise<string[]> {
  const named = project.files.filter(isPlaywrightTestName)
  const answers = await Promise.all(named.map((file) => isPlaywrightTest(project, file)))
  return named.filter((_, at) => answers[at])
}

/** The addresses on this machine that are written out in the tests, the `selected` files, or the helpers of either. */
export async function findLocalAddresses(
  root: string,
  start: ProjectFiles | undefined,
  selected: string[],
): Promise<string[]> {
  const files = [...new Set([...(start?.files ?? []), ...selected])]
  const tree: ProjectFiles = { files, read: (file) => readRegularFile(join(root, file)) }
  const reached = new Set([...(await findTests(tree)), ...selected])
  const addresses = new Set<string>()
  for (const file of reached) {
    for (const address of (await tree.read(file))?.match(localAddress) ?? []) addresses.add(address)
    for (const imported of await findLocalImports(tree, file)) if (saysTests.test(imported)) reached.add(imported)
  }
  return [...addresses]
}

/** Tells Playwright's test files from the unit tests. A new file goes with the nearest that are named like it. */
export async function findOwnFiles(project: ProjectFiles): Promise<(file: string) => boolean> {
  const own = new Set(await findTests(project))
  const known = project.files.filter(isPlaywrightTestName)
  const markOf = (file: string) => /\.(\w+)\.\w+$/.exec(file)?.[1]
  const goesWithOwn = (file: string, dir: string): boolean => {
    const alike = known.filter((other) => other.startsWith(`${dir}/`) && markOf(other) === markOf(file))
    if (alike.length > 0) return alike.every((other) => own.has(other))
    return dir.includes('/') && goesWithOwn(file, posix.dirname(dir))
  }
  return (file) => (known.includes(file) ? own.has(file) : goesWithOwn(file, posix.dirname(file)))
}

/** Globs for the tests, their fixtures and page objects, and their snapshots. */
export async function findTestGlobs(project: ProjectFiles, configs: string[]): Promise<string[]> {
  const files = await findTests(project)
  for (const file of project.files.filter(isJavaScriptFile)) {
    const isSource = /(^|\/)(src|lib|app)\//.test(file) && !saysTests.test(file)
    if (!isSource && importsPlaywright((await project.read(file)) ?? '')) files.push(file)
  }
  const folders: string[] = []
  for (const config of configs) {
    const text = (await project.read(config)) ?? ''
    const pathsAt = (keys: string) =>
      valuesAt(text, keys).map((path) => joinPath(posix.dirname(config), path.replace(/[^/]*\{.*/, '')))
    // Tests may lie among the source.
    folders.push(...pathsAt('testDir').filter((folder) => saysTests.test(folder)))
    folders.push(...pathsAt('snapshotDir|(?:snapshotP|p)athTemplate').filter((folder) => /snap|screen/i.test(folder)))
  }
  return [
    '**/{*-snapshots,__screenshots__}/**',
    '**/*.aria.yml',
    ...files.map(escapeGlob),
    ...folders.filter((folder) => !isOutside(folder)).map((folder) => `${escapeGlob(folder)}/**`),
  ]
}
