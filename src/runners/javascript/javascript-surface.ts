import { posix } from 'node:path'
import { parsePackageJson } from '../files/package-json.js'
import { escapeGlob, joinPath } from '../files/paths.js'
import type { ProjectFiles, RunnerInvocation, Surface } from '../runner.js'
import { frozenPackageJson } from '../surface/frozen-package-json.js'
import {
  findLocalImports,
  isJavaScriptFile,
  isJavaScriptTestFile,
  resolveSpecifier,
  scriptEndings,
} from './language.js'

interface RunnerSettings {
  /** Globs for the runner's settings files. */
  globs: string[]
  inherited?: string[]
  /** The settings files that there are. */
  files: string[]
  /** The runner's key in package.json. */
  key?: string
  /** Files that the command line tells the runner to load. */
  loaded: string[]
  /** Files, folders and globs where the command line tells it to look for tests. */
  searched: string[]
}

const usualTests = [
  `**/*.{test,spec,test-d}.${scriptEndings}`,
  '**/*.{snap,snapshot}',
  `test.${scriptEndings}`,
  '{test,tests}/**',
  '**/{__tests__,__mocks__,__snapshots__,__fixtures__}/**',
]
const loadingKeys =
  'setupFiles|setupFilesAfterEnv|setupTestFrameworkScriptFile|globalSetup|globalTeardown|require|import|file|extends|preset|projects|workspace|(?:testE|e)nvironment|(?:testR|r)unner|resolver|snapshotSerializers|snapshotResolver|testSequencer|transform|ui'
const saysTest = /(^|[^a-z])(tests?|specs?|checks?|e2e)([^a-z]|$)/i

export async function findJavaScriptSurface(
  project: ProjectFiles,
  { env }: RunnerInvocation,
  settings: RunnerSettings,
): Promise<Surface> {
  const named = [...settings.loaded, ...(env.NODE_OPTIONS?.split(/[\s=]+/) ?? [])]
  const files = new Set([...settings.files, ...named.flatMap((path) => resolveSpecifier(project, '', path))])
  const searched = [...settings.searched]
  const own = settings.key && parsePackageJson(await project.read('package.json'))?.[settings.key]
  const sources = new Set(own ? ['package.json', ...settings.files] : settings.files)
  for (const source of sources) {
    const dir = posix.dirname(source)
    const text = source === 'package.json' ? JSON.stringify(own) : ((await project.read(source)) ?? '')
    const loaded = valuesAt(text, loadingKeys).flatMap((path) =>
      [dir, ''].flatMap((from) => resolveSpecifier(project, from, path)),
    )
    // The rest of the project's configuration, and its source, stay the agent's even where the settings import them.
    const imported = (await findLocalImports(project, source)).filter(
      (file) => !/^(src|lib|app)\/|(^|\/)(vite\.config\.\w+|package\.json|tsconfig.*)$/.test(file),
    )
    for (const file of [...loaded, ...imported]) files.add(file)
    for (const file of [...imported, ...loaded.filter((path) => /config|preset/.test(path))]) sources.add(file)
    const globs = valuesAt(text, 'include|testMatch|spec')
    searched.push(...globs.map((glob) => joinPath(dir, glob.replace('<rootDir>', '.'))))
  }
  files.delete('package.json')
  const tests = [...searched.flatMap((path) => asTestGlob(path, project)), ...(await findTestsByContent(project))]
  return {
    tests: [...usualTests, ...tests],
    settings: [...settings.globs, ...[...files].map(withAnyEnding)],
    inherited: settings.inherited,
    mixed: [frozenPackageJson()],
  }
}

/** A new `setup.js` would be found before `setup.ts`. */
function withAnyEnding(file: string): string {
  return isJavaScriptFile(file) ? `${escapeGlob(file.replace(/\.\w+$/, ''))}.${scriptEndings}` : escapeGlob(file)
}

/** The texts given to these keys in JavaScript, JSON or YAML, found without running anything. */
export function valuesAt(text: string, keys: string): string[] {
  const pattern = new RegExp(
    `(?<![\\w.-])(?:--)?(?:${keys})["']?(?:\\s*[:=]|(?<=--\\w+) )\\s*(\\[[^\\]]*\\]|(?:- .*\\s*)+|[^,\\n(]*(?:\\([^)]*\\))?)`,
    'g',
  )
  return [...text.matchAll(pattern)].flatMap(([, value = '']) => {
    const quoted = [...value.matchAll(/(["'`])(.*?)\1/g)].map(([, , inner = '']) => inner)
    const bare = value.replace(/(["'`]).*?\1/g, '').match(/[\w.*][\w./*-]*/g) ?? []
    // `join(__dirname, 'test', 'setup.js')` spells one path in parts.
    return [
      ...quoted,
      ...bare.filter((word) => /[./]/.test(word) || !/[()]/.test(value)),
      ...(/(join|resolve)\(/.test(value) ? [quoted.join('/')] : []),
    ].filter(Boolean)
  })
}

function asTestGlob(path: string, { files }: ProjectFiles): string[] {
  const glob = joinPath(path)
  if (!saysTest.test(glob) || /^[!/]|^\.\./.test(glob)) return []
  if (/[*?{]/.test(glob)) return [glob]
  if (files.includes(glob)) return [escapeGlob(glob)]
  return files.some((file) => file.startsWith(`${glob}/`)) ? [`${escapeGlob(glob)}/**`] : []
}

/** Names such as `src/test/`, `ab-test.js` and `fixtures/` are used for source too, so their content decides. */
async function findTestsByContent(project: ProjectFiles): Promise<string[]> {
  const globs = new Set<string>()
  const holdsTests = async (file: string) =>
    /^\s*(await )?(describe|it|test|suite)(\.\w+)*\(/m.test((await project.read(file)) ?? '')
  const scripts = project.files.filter((file) => isJavaScriptFile(file) && !/^tests?\/|(^|\/)__\w+__\//.test(file))
  for (const file of scripts) {
    const folder = /^(.*\/)?(tests?|specs?)\//.exec(file)?.[0]
    const glob = folder ? `${escapeGlob(folder)}**` : escapeGlob(file)
    const isUnclear = folder !== undefined || (isJavaScriptTestFile(file) && !/\.(test|spec)\.\w+$/.test(file))
    if (isUnclear && !globs.has(glob) && (await holdsTests(file))) globs.add(glob)
  }
  const fixtures = project.files.flatMap((file) =>
    /^tests?\//.test(file) ? [] : (/^(.*?\/)?fixtures\//.exec(file)?.[0] ?? []),
  )
  for (const folder of new Set(fixtures)) {
    let isSource = /(^|\/)(app|pages|routes)\//.test(folder)
    for (const file of scripts.filter((other) => !other.includes('fixtures/') && !isJavaScriptTestFile(other))) {
      isSource ||= /['"`/]fixtures['"`/]/.test((await project.read(file)) ?? '')
    }
    if (!isSource) globs.add(`${escapeGlob(folder)}**`)
  }
  return [...globs]
}
