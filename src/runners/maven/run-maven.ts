import { posix } from 'node:path'
import { didNotStart, outputOf } from '../../sandbox/index.js'
import { plainText } from '../../support/index.js'
import { type Report, type TestResult, testId } from '../../test-results/index.js'
import { isInstalled } from '../common/exec.js'
import { unfinished } from '../common/finish-report.js'
import type { ExecContext, SuiteRun } from '../runner.js'
import { causeOf, crashedClasses, failedClasses, findAbsentTool, hasCrashed, setupCommand } from './log.js'
import { type JavaSource, moduleOf, readSurefire, sourceOf, worstOfEach } from './surefire-reports.js'

export const versionCommand = ['mvn', '--version']

interface Tree {
  poms: string[]
  sources: JavaSource[]
}

/** Starts Maven once. `isExpected` names the files that are to blame if the build fails before their tests run. */
export async function runOnce(
  site: ExecContext,
  { poms, sources }: Tree,
  args: string[],
  isExpected: (file: string) => boolean,
): Promise<SuiteRun> {
  const findReports = async () =>
    (await find(site, 'TEST-*.xml')).filter((file) => !/(^|\/)(src|classes|test-classes)\//.test(file))
  await site.exec(['rm', '-f', '--', ...(await findReports())])
  let exit = await site.exec(['mvn', ...args])
  if (didNotStart(exit) && !(await isInstalled(site, versionCommand))) {
    exit = await site.exec(['./mvnw', ...args])
    if (didNotStart(exit))
      return { kind: 'missing', message: 'Maven is not installed. Install it and a JDK, so that `mvn` is on PATH.' }
  }
  const log = plainText(outputOf(exit))
  if (exit.code !== 0 && !log.includes('[INFO]') && !(await isInstalled(site, versionCommand))) {
    return { kind: 'missing', message: 'Maven does not start. Install it and a JDK, so that `mvn --version` works.' }
  }
  const absent = exit.code !== 0 && (await findAbsentTool(site, log))
  if (absent)
    return {
      kind: 'missing',
      message: `Maven has not fetched ${absent}, and checks have no network. Add to the plan: \`setup: ${setupCommand}\``,
    }

  const report: Report = { tests: [], problems: [] }
  for (const path of await findReports()) {
    const { tests, problems } = await readSurefire(
      site,
      path,
      sources.filter(({ module }) => module === moduleOf(poms, path)),
    )
    report.tests.push(...tests)
    report.problems.push(...problems)
  }
  report.tests = worstOfEach(report.tests)
  checkAgainstLog(report, sources, log)
  if (exit.code !== 0 || hasCrashed(log) || !log.includes('BUILD SUCCESS')) {
    const message = causeOf(log)
    const reported = new Set(report.tests.map(({ file }) => file))
    const silent = sources.filter(({ file }) => isExpected(file) && !reported.has(file))
    report.problems.push(...(silent.length > 0 ? silent.map(({ file }) => ({ file, message })) : [{ message }]))
    if (hasCrashed(log)) {
      report.tests.push(
        ...silent.flatMap(({ file, methods }) =>
          methods.map((name): TestResult => ({ id: testId(file, name), file, outcome: 'failed', message: unfinished })),
        ),
      )
    }
  }
  return { kind: 'ran', report }
}

/** The code under test can write report files too, but it cannot take back what Maven has logged. */
function checkAgainstLog(report: Report, sources: JavaSource[], log: string): void {
  const fail = (isDoubted: (file?: string) => boolean, message: string) => {
    report.tests = report.tests.map((test) =>
      isDoubted(test.file) && test.outcome !== 'failed' ? { ...test, outcome: 'failed', message } : test,
    )
  }
  for (const name of failedClasses(log)) {
    const files = sources.filter((source) => sourceOf([source], name)).map(({ file }) => file)
    const own = report.tests.filter(({ file = '' }) => files.includes(file))
    if (own.some(({ outcome }) => outcome === 'failed' || outcome === 'flaky')) continue
    const message = 'Maven logged a failure in this class that its report does not hold.'
    fail((file = '') => files.includes(file), message)
    report.problems.push(...files.map((file) => ({ file, message })))
  }
  if (!hasCrashed(log) && /BUILD (SUCCESS|FAILURE)/.test(log)) return
  const modules = crashedClasses(log).map((name) => sourceOf(sources, name)?.module)
  const isKnown = modules.length > 0 && !modules.includes(undefined)
  fail(
    (file) => !isKnown || sources.some((source) => source.file === file && modules.includes(source.module)),
    causeOf(log),
  )
}

export async function find(site: ExecContext, ...patterns: string[]): Promise<string[]> {
  const names = patterns.flatMap((pattern) => ['-o', '-name', pattern]).slice(1)
  const skipped = ['(', '-name', '.git', '-o', '-name', 'node_modules', ')', '-prune', '-o']
  const { stdout } = await site.exec(['find', '.', ...skipped, '(', ...names, ')', '-print0'])
  return stdout.split('\0').filter(Boolean).map(posix.normalize).sort()
}
