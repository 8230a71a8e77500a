import { posix } from 'node:path'
import { splitOptions, valuesOf } from '../common/arguments.js'
import { hasNetwork, runSteps } from '../common/exec.js'
import { emptyReport, finishReport } from '../common/reports.js'
import { escapeGlob } from '../files/paths.js'
import type { ExecContext, Runner, SuiteRun, TestSelection } from '../runner.js'
import { freezePom, testFoldersOf } from './pom.js'
import { findFiles, runMavenOnce, setupCommand, versionCommand } from './run-maven.js'
import { type JavaSource, readSource } from './surefire-reports.js'

const takesValue =
  /^(-(D|P|f|s|gs|t|T|pl|rf|l|b)|--(define|activate-profiles|file|(global-)?settings|toolchains|threads|projects|resume-from|log-file|builder))$/
const overridden = /^(-(q|l|ff|fn|fae)|--(quiet|log-file|fail-[\w-]+))$/
const runsTests = /^(test|package|integration-test|verify|install)$/
const forced = [
  '-B',
  '--fail-at-end',
  '-Dstyle.color=never',
  '-Dmaven.test.failure.ignore=true',
  '-Dsurefire.skipAfterFailureCount=0',
  '-DfailIfNoTests=false',
]
// JUnit loads extensions and listeners that any of these name.
export const junitHooks = [
  '**/junit-platform.properties',
  '**/META-INF/services/org.junit.*',
  '**/META-INF/services/org.testng.*',
]
const compiledOutput = ['classes', 'test-classes', 'maven-status', 'generated-test-sources']

const canRun = (file: string) => /\.(java|kt|groovy)$/.test(file)
const isTestFile = (file: string) =>
  canRun(file) &&
  /(^|\/)tests?\/(.*\/)?(Test[A-Z]\w*|\w*(Tests?|TestCase|IT))\.\w+$/.test(file) &&
  !/(^|\/)src\/(main|test\/resources)\//.test(file)

export const maven: Runner = {
  name: 'Maven',
  language: 'java',
  manifests: ['pom.xml'],
  detector: {
    manifests: ['pom.xml'],
    standsAlone: () => false,
    commands: async () => ({ setup: setupCommand, always: [] }),
  },
  versionCommand,
  defaultCommand: 'mvn test',
  isolation: 'none',
  detect: async (project) => project.files.includes('pom.xml'),
  recognise([program = '', ...args]) {
    const isMaven = /^mvnw?$/.test(posix.basename(program))
    return isMaven && splitOptions(args, takesValue).words.some((word) => runsTests.test(word)) ? args : undefined
  },
  async surface(project, { args }) {
    const tests = ['**/src/test/**']
    for (const pom of project.files.filter(isPom)) {
      const folders = testFoldersOf(await project.read(pom)).map((folder) => posix.join(posix.dirname(pom), folder))
      tests.push(...folders.map((folder) => `${escapeGlob(folder)}/**`))
    }
    const named = valuesOf(args, '-s', '--settings').map((file) => escapeGlob(posix.normalize(file)))
    return {
      tests,
      settings: ['**/.mvn/**', 'mvnw', ...junitHooks, ...named],
      mixed: [{ glob: '**/pom.xml', freeze: freezePom }],
    }
  },
  canRun,
  isTestFile,
  run: (context, { env, args }, selection) => runSteps(context, env, (steps) => runMaven(steps, args, selection)),
}

function isPom(file: string): boolean {
  return posix.basename(file) === 'pom.xml' && !/(^|\/)(src|target)\//.test(file)
}

async function runMaven(context: ExecContext, args: string[], selection: TestSelection): Promise<SuiteRun> {
  const files = await findFiles(context, 'pom.xml', '*.java', '*.kt', '*.groovy')
  const poms = files.filter(isPom)
  const sources: JavaSource[] = []
  const mayHoldTests = (file: string) => canRun(file) && !/(^|\/)(src\/main|target)\//.test(file)
  for (const file of files.filter((each) => selection.files.includes(each) || mayHoldTests(each))) {
    sources.push(await readSource(context, poms, file))
  }
  // A class that the tree brings, or that an earlier build left, could be run in place of its source.
  const stale = poms.flatMap((pom) => compiledOutput.map((name) => posix.join(posix.dirname(pom), 'target', name)))
  await context.exec(['rm', '-rf', '--', ...stale])

  const { words, optionsUnlike } = splitOptions(args, takesValue)
  const flags = [...optionsUnlike(overridden), ...forced, ...(hasNetwork(context) ? [] : ['-o'])]
  // Cleaning is done, and installing would write to the local repository, which is read-only.
  const goals = words.filter((word) => word !== 'clean').map((word) => (word === 'install' ? 'verify' : word))
  let report = emptyReport()
  if (selection.all) {
    const wanted = goals.length > 0 ? goals : ['test']
    const usual = await runMavenOnce(context, { poms, sources }, [...flags, ...wanted], isTestFile)
    if (usual.kind !== 'ran') return usual
    report = usual.report
  }

  // -Dtest replaces the project's patterns, so files that those miss need a run of their own.
  const reported = new Set([...report.tests, ...report.problems].map(({ file }) => file))
  const left = sources.filter(({ file }) => selection.files.includes(file) && !reported.has(file))
  if (left.length > 0) {
    const isLeft = (file?: string) => left.some((source) => source.file === file)
    const patterns = left.flatMap(({ classes }) => [...new Set(classes)].flatMap((name) => [name, `${name}$*`]))
    const only = [`-Dtest=${patterns.join(',')}`, '-Dsurefire.failIfNoSpecifiedTests=false', 'test']
    const extra = await runMavenOnce(context, { poms, sources }, [...flags, ...only], isLeft)
    if (extra.kind !== 'ran') return extra
    report.tests.push(...extra.report.tests.filter(({ file }) => isLeft(file)))
    report.problems.push(...extra.report.problems)
  }
  return finishReport(context, selection, report)
}
