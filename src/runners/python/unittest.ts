import { valuesOf } from '../common/arguments.js'
import { escapeGlob } from '../files/paths.js'
import { someFileMatches } from '../files/read.js'
import type { ProjectFiles, Runner } from '../runner.js'
import { isDjangoProject, pointsToPytest, pytest } from './pytest.js'
import {
  filesOfModule,
  isPlainUnittest,
  isPythonTestFile,
  python,
  startupHooks,
  stripPythonWrappers,
  testGlobs,
} from './python-files.js'
import { runPython } from './run-python.js'
import { leavesTestsToMembers } from './uv-workspace.js'

const isDiscovered = (file: string) => /(^|\/)test[^/]*\.py$/.test(file)
const hasCase = /^\s*class \w+\(.*TestCase\b|^\s*(import|from) unittest\b/m

export const unittest: Runner = {
  ...python,
  name: 'unittest',
  versionCommand: ['python3', '--version'],
  defaultCommand: 'python -m unittest discover',
  isolation: 'none',
  variesRuns: true,
  alsoRunBy: pytest,
  isUsualFor: isPlainUnittest,
  async detect(project) {
    if ((await pointsToPytest(project)) || (await isDjangoProject(project))) return false
    if (await leavesTestsToMembers(project)) return false
    return someFileMatches(project, (file) => isDiscovered(file) || isPythonTestFile(file), hasCase)
  },
  recognise(words) {
    const [program, ...args] = stripPythonWrappers(words)
    return program === 'unittest' ? args : undefined
  },
  async surface(project, { args }) {
    return { tests: await findCaseGlobs(project, args), settings: startupHooks, mixed: [] }
  },
  isTestFile: isCaseFile,
  run: (context, invocation, selection) => runPython(context, invocation, selection, { runner: 'unittest' }),
}

/** Not every `test*.py`, which discovery loads: that would take in `testimonials.py`. */
export function isCaseFile(file: string): boolean {
  return isPythonTestFile(file) || /(^|\/)test(s_[^/]*|[A-Z\d][^/]*)?\.py$/.test(file)
}

/** The test surface of a runner that loads TestCase classes. */
export async function findCaseGlobs(project: ProjectFiles, args: string[]): Promise<string[]> {
  const patterns = valuesOf(args, '-p', '--pattern').filter((pattern) => !/^(\*|test\*)(\.py)?$/.test(pattern))
  const named = [
    ...args,
    ...valuesOf(args, '-s', '--start-directory'),
    ...args.flatMap((arg) => filesOfModule(project, arg)),
  ]
  const others = []
  for (const file of project.files.filter((each) => isDiscovered(each) && !isPythonTestFile(each))) {
    if (isCaseFile(file) || /^\s+(async )?def test/m.test((await project.read(file)) ?? ''))
      others.push(escapeGlob(file))
  }
  return [...testGlobs(project, named), ...patterns.map((pattern) => `**/${pattern}`), ...others]
}
