import { join, posix } from 'node:path'
import { valuesOf } from '../common/arguments.js'
import { inventCanaryName } from '../common/canary.js'
import { iniValue, mixedIni } from '../files/ini.js'
import { escapeGlob } from '../files/paths.js'
import { readMatchingFiles, readRegularFile, someFileMatches } from '../files/read.js'
import { isTable, mixedToml, parseToml, valueAt } from '../files/toml.js'
import type { ProjectFiles, Runner, RunnerInvocation, Surface } from '../runner.js'
import {
  filesOfModule,
  isPlainUnittest,
  isPythonTestFile,
  python,
  quotedModuleNames,
  startupHooks,
  stripPythonWrappers,
  testGlobs,
} from './python-files.js'
import { runPython } from './run-python.js'
import { leavesTestsToMembers } from './uv-workspace.js'

const dependencyList =
  /^(pyproject\.toml|setup\.(py|cfg)|tox\.ini|noxfile\.py|Pipfile|environment\.ya?ml|(.*requirements[^/]*|requirements\/.*)\.(txt|in))$/
const namesPytest = /^[^#\n]*(?<![\w.])pytest(?!\w)/m
// A plain function, a class with no base, or an import: unittest would run none of these files properly.
const writtenForPytest = /^((async )?def test\w*\(|class Test\w*(\((object)?\))?:|\s*(import|from) pytest\b)/m

export const pytest: Runner = {
  ...python,
  name: 'pytest',
  versionCommand: ['pytest', '--version'],
  defaultCommand: 'python -m pytest',
  isolation: 'none',
  variesRuns: true,
  selectsTests: true,
  isUsualFor: (text) => !isPlainUnittest(text),
  detect: pointsToPytest,
  recognise(words) {
    const [program = '', ...args] = stripPythonWrappers(words)
    return /^py\.?test(-3)?$/.test(posix.basename(program)) ? args : undefined
  },
  surface,
  isTestFile: isPythonTestFile,
  async run(context, invocation, selection) {
    const plugins = await findOwnPlugins((file) => readRegularFile(join(context.root, file)))
    const models =
      selection.files.length > 0 ? selection.files : (invocation.startFiles?.files.filter(isPythonTestFile) ?? [])
    const canary = await inventCanaryName(context, models, { pattern: /def test_?(\w+)/g, separator: '_' })
    return runPython(context, invocation, selection, { runner: 'pytest', plugins, canary })
  },
}

export async function pointsToPytest(project: ProjectFiles): Promise<boolean> {
  if (await leavesTestsToMembers(project)) return false
  if (await isConfigured(project)) return true
  // Django's runner is the default where there is one, and its tests may have helpers named like pytest's tests.
  if (await isDjangoProject(project))
    return someFileMatches(project, (file) => dependencyList.test(file), /pytest[-_]django/)
  if (await someFileMatches(project, (file) => dependencyList.test(file), namesPytest)) return true
  return someFileMatches(project, isPythonTestFile, writtenForPytest)
}

export function isDjangoProject(project: ProjectFiles): Promise<boolean> {
  return someFileMatches(project, (file) => file === 'manage.py', /django/i)
}

async function surface(project: ProjectFiles, { args, env }: RunnerInvocation): Promise<Surface> {
  const named = valuesOf(args, '-c', '--config-file').map(posix.normalize)
  const sources = [...named, ...settingsFiles, 'pyproject.toml', 'setup.cfg', 'tox.ini']
  const setting = (key: string) => readSettingWords(project, sources, key)
  const options = [...(await setting('addopts')), ...(env.PYTEST_ADDOPTS?.split(/\s+/) ?? []), ...args]
  // `*.py` is how a project says that its tests are inside its source files.
  const patterns = (await setting('python_files')).filter((pattern) => !/^[*/]*(\.py)?$|^__init__/.test(pattern))
  const own = await findOwnPlugins(project.read)
  const plugins = [...valuesOf(options, '-p'), ...(await findConftestPlugins(project))].filter(
    (name) => !own.includes(name),
  )
  return {
    tests: [...testGlobs(project, [...(await setting('testpaths')), ...args]), ...patterns.map((each) => `**/${each}`)],
    settings: [
      ...startupHooks,
      ...['conftest.py', ...settingsFiles].map((name) => `**/${name}`),
      ...named.filter((file) => !/(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini)$/.test(file)).map(escapeGlob),
      ...plugins.flatMap((name) => filesOfModule(project, name)).map(escapeGlob),
    ],
    mixed: mixedFiles,
  }
}

async function findConftestPlugins(project: ProjectFiles): Promise<string[]> {
  const texts = await readMatchingFiles(project, /(^|\/)conftest\.py$/)
  return texts.flatMap((text) => quotedModuleNames(/^pytest_plugins\b[^=]*=\s*([[(][^\])]*|.*)/m.exec(text)?.[1] ?? ''))
}

const settingsFiles = ['pytest.ini', '.pytest.ini', 'pytest.toml', '.pytest.toml']

const pluginTables = [
  ['project', 'entry-points', 'pytest11'],
  ['tool', 'poetry', 'plugins', 'pytest11'],
]

const mixedFiles = [
  mixedToml('**/pyproject.toml', () => [['tool', 'pytest'], ...pluginTables]),
  mixedIni('**/setup.cfg', ({ name, text }) => /^(tool:)?pytest$/.test(name) || /^pytest11\s*[=:]/m.test(text)),
  mixedIni('**/tox.ini', ({ name }) => name === 'pytest'),
]

/** Whether the folder has settings for pytest, or a conftest.py. */
async function isConfigured(project: ProjectFiles): Promise<boolean> {
  if (project.files.some((file) => settingsFiles.includes(file) || /(^|\/)conftest\.py$/.test(file))) return true
  if (valueAt(parseToml(await project.read('pyproject.toml')), ['tool', 'pytest'])) return true
  return /^\[(tool:)?pytest\]/m.test(`${await project.read('setup.cfg')}\n${await project.read('tox.ini')}`)
}

/** The words of one setting, from all of these files. */
async function readSettingWords(project: ProjectFiles, files: string[], key: string): Promise<string[]> {
  const values: unknown[] = []
  for (const file of files) {
    const text = await project.read(file)
    const toml = file.endsWith('.toml') ? parseToml(text) : undefined
    const tables = [['pytest'], ['tool', 'pytest'], ['tool', 'pytest', 'ini_options']]
    values.push(...tables.map((table) => valueAt(toml, [...table, key])))
    if (!toml) values.push(iniValue(text, 'pytest', key), iniValue(text, 'tool:pytest', key))
  }
  const words = values.flat().flatMap((value) => (typeof value === 'string' ? value.split(/\s+/) : []))
  return words.map((word) => word.replace(/^["']|["']$/g, '')).filter(Boolean)
}

/** The modules that the project's own package offers to pytest as plugins. */
async function findOwnPlugins(read: ProjectFiles['read']): Promise<string[]> {
  const toml = parseToml(await read('pyproject.toml'))
  const tables = pluginTables.map((path) => valueAt(toml, path)).filter(isTable)
  const entries = iniValue(await read('setup.cfg'), 'options.entry_points', 'pytest11') ?? ''
  const targets = [...tables.flatMap(Object.values), ...entries.split('\n').map((line) => line.split('=')[1] ?? '')]
  return targets.map((target) => String(target).replace(/:.*/, '').trim()).filter(Boolean)
}
