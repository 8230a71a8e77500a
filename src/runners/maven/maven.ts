import { posix } from 'node:path'
import type { Report } from '../../test-results/index.js'
import { splitOptions, valuesOf } from '../common/arguments.js'
import { hasNetwork, runSteps } from '../common/exec.js'
import { finishReport } from '../common/finish-report.js'
import { escapeGlob } from '../files/read.js'
import type { ExecContext, Runner, SuiteRun, TestSelection } from '../runner.js'
import { setupCommand } from './log.js'
import { freezePom, testFoldersOf } from './pom.js'
import { find, runOnce, versionCommand } from './run-maven.js'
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
    return /^mvnw?$/.test(posix.basename(program)) &&
      splitOptions(args, takesValue).words.some((word) => runsTests.test(word))
      ? args
      : undefined
  },
  async surface(project, { args }) {
    const tests = ['**/src/test/**']
    for (const pom of project.files.filter(isPom)) {
      tests.push(
        ...testFoldersOf(await project.read(pom)).map(
          (folder) => `${escapeGlob(posix.join(posix.dirname(pom), folder))}/**`,
        ),
      )
    }
    // JUnit loads extensions and listeners that any of these name.
    const hooks = [
      '**/junit-platform.properties',
      '**/META-INF/services/org.junit.*',
      '**/META-INF/services/org.testng.*',
    ]
    const named = valuesOf(args, '-s', '--settings').map((file) => escapeGlob(posix.normalize(file)))
    return {
      tests,
      settings: ['**/.mvn/**', 'mvnw', ...hooks, ...named],
      mixed: [{ glob: '**/pom.xml', freeze: freezePom }],
    }
  },
  canRun,
  isTestFile,
  run: (site, { env, args }, selection) => runSteps(site, env, (steps) => runMaven(steps, args, selection)),
}

function isPom(file: string): boolean {
  return posix.basename(file) === 'pom.xml' && !/(^|\/)(src|target)\//.test(file)
}

async function runMaven(site: ExecContext, args: string[], selection: TestSelection): Promise<SuiteRun> {
  const files = await find(site, 'pom.xml', '*.java', '*.kt', '*.groovy')
  const poms = files.filter(isPom)
  const sources: JavaSource[] = []
  for (const file of files.filter(
    (each) => selection.files.includes(each) || (canRun(each) && !/(^|\/)(src\/main|target)\//.test(each)),
  )) {
    sources.push(await readSource(site, poms, file))
  }
  // A class that the tree brings, or that an earlier build left, could be run in place of its source.
  await site.exec([
    'rm',
    '-rf',
    '--',
    ...poms.flatMap((pom) => compiledOutput.map((name) => posix.join(posix.dirname(pom), 'target', name))),
  ])

  const { options, words } = splitOptions(args, takesValue)
  const flags = [
    ...options.filter(([name = '']) => !overridden.test(name)).flat(),
    ...forced,
    ...(hasNetwork(site) ? [] : ['-o']),
  ]
  // Cleaning is done, and installing would write to the local repository, which is read-only.
  const goals = words.filter((word) => word !== 'clean').map((word) => (word === 'install' ? 'verify' : word))
  let report: Report = { tests: [], problems: [] }
  if (selection.all) {
    const usual = await runOnce(
      site,
      { poms, sources },
      [...flags, ...(goals.length > 0 ? goals : ['test'])],
      isTestFile,
    )
    if (usual.kind !== 'ran') return usual
    report = usual.report
  }

  // -Dtest replaces the project's patterns, so files that those miss need a run of their own.
  const heardOf = new Set([...report.tests, ...report.problems].map(({ file }) => file))
  const left = sources.filter(({ file }) => selection.files.includes(file) && !heardOf.has(file))
  if (left.length > 0) {
    const isLeft = (file?: string) => left.some((source) => source.file === file)
    const patterns = left.flatMap(({ classes }) => [...new Set(classes)].flatMap((name) => [name, `${name}$*`]))
    const only = [`-Dtest=${patterns.join(',')}`, '-Dsurefire.failIfNoSpecifiedTests=false', 'test']
    const extra = await runOnce(site, { poms, sources }, [...flags, ...only], isLeft)
    if (extra.kind !== 'ran') return extra
    report.tests.push(...extra.report.tests.filter(({ file }) => isLeft(file)))
    report.problems.push(...extra.report.problems)
  }
  return finishReport(site, selection, report)
}
