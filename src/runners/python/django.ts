import { posix } from 'node:path'
import { valuesOf } from '../common/arguments.js'
import { escapeGlob } from '../files/paths.js'
import { readMatchingFiles } from '../files/read.js'
import type { MixedFile, ProjectFiles, Runner } from '../runner.js'
import { isDjangoProject, pointsToPytest } from './pytest.js'
import { filesOfModule, python, quotedModuleNames, startupHooks, stripPythonWrappers } from './python-files.js'
import { runPython } from './run-python.js'
import { findCaseGlobs, isCaseFile } from './unittest.js'

const runnerSetting = /^TEST_RUNNER\s*=\s*(\([^)]*\)|.*)/gm
const settingsModule = /(^|\/)(\w*settings\w*|settings\/\w+)\.py$/

export const django: Runner = {
  ...python,
  name: 'Django',
  versionCommand: ['python3', '-m', 'django', '--version'],
  defaultCommand: 'python manage.py test',
  isolation: 'none',
  variesRuns: true,
  detect: async (project) => (await isDjangoProject(project)) && !(await pointsToPytest(project)),
  recognise(words) {
    const [program = '', verb, ...args] = stripPythonWrappers(words)
    return posix.normalize(program) === 'manage.py' && verb === 'test' ? args : undefined
  },
  async surface(project, { args }) {
    const classes = [...valuesOf(args, '--testrunner'), ...(await findRunnerClasses(project))]
    const runnerFiles = classes.flatMap((name) => filesOfModule(project, name.replace(/\.\w+$/, '')))
    return {
      tests: await findCaseGlobs(project, args),
      // An app's own `test` command would replace Django's.
      settings: [...startupHooks, 'manage.py', '**/management/commands/test.py', ...runnerFiles.map(escapeGlob)],
      mixed: ['**/*settings*.py', '**/settings/*.py'].map((glob) => ({ glob, freeze: freezeRunner })),
    }
  },
  isTestFile: (file) => isCaseFile(file) && !/(^|\/)(commands|settings)\/test\w*\.py$/.test(file),
  run: (context, invocation, selection) => runPython(context, invocation, selection, { runner: 'django' }),
}

async function findRunnerClasses(project: ProjectFiles): Promise<string[]> {
  const texts = await readMatchingFiles(project, settingsModule)
  return texts.flatMap((text) => text.match(runnerSetting) ?? []).flatMap(quotedModuleNames)
}

const freezeRunner: MixedFile['freeze'] = (frozen, current) => {
  const [wanted, present] = [frozen, current].map((text) => text?.match(runnerSetting)?.join('\n') ?? '')
  if (current === undefined || wanted === present) return current
  return `${current.replace(runnerSetting, '')}\n${wanted}\n`
}
