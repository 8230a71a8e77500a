import { join, posix } from 'node:path'
import { valuesOf } from '../common/arguments.js'
import { inventCanaryName } from '../common/canary.js'
import { escapeGlob } from '../files/globs.js'
import { readMatchingFiles, readRegularFile, someFileMatches } from '../files/read.js'
import type { ProjectFiles, Runner, RunnerInvocation, Surface } from '../runner.js'
import { isConfigured, mixedFiles, ownPlugins, settingsFiles, settingWords } from './pytest-settings.js'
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
    const plugins = await ownPlugins((file) => readRegularFile(join(context.root, file)))
    const models =
      selection.files.length > 0 ? selection.files : (invocation.startFiles?.files.filter(isPythonTestFile) ?? [])
    const canary = await inventCanaryName(context, models, { pattern: /def test_?(\w+)/g, separator: '_' })
    return runPython(context, invocation, selection, { runner: 'pytest', plugins, canary })
  },
}

export async function pointsToPytest(project: ProjectFiles): Promise<boolean> {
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
  const setting = (key: string) => settingWords(project, sources, key)
  const options = [...(await setting('addopts')), ...(env.PYTEST_ADDOPTS?.split(/\s+/) ?? []), ...args]
  // `*.py` is how a project says that its tests are inside its source files.
  const patterns = (await setting('python_files')).filter((pattern) => !/^[*/]*(\.py)?$|^__init__/.test(pattern))
  const own = await ownPlugins(project.read)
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
