import { posix } from 'node:path'
import { didNotStart, outputOf } from '../../sandbox/index.js'
import { plainText } from '../../support/index.js'
import { joinReports, type Report } from '../../test-results/index.js'
import { isInstalled } from '../common/exec.js'
import { failedTest, unfinished } from '../common/reports.js'
import type { ExecContext, SuiteRun } from '../runner.js'
import { causeOf, crashedClasses, failedClasses, findAbsentTool, hasCrashed, setupCommand } from './log.js'
import { type JavaSource, moduleOf, readSurefire, sourceOf, worstOfEach } from './surefire-reports.js'

export const versionCommand = ['mvn', '--version']

interface MavenProject {
  poms: string[]
  sources: JavaSource[]
}

/** Starts Maven once. `isExpected` names the files that are to blame if the build fails before their tests run. */
export async function runMavenOnce(
  context: ExecContext,
  { poms, sources }: MavenProject,
  args: string[],
  isExpected: (file: string) => boolean,
): Promise<SuiteRun> {
  const findReports = async () =>
    (await findFiles(context, 'TEST-*.xml')).filter((file) => !/(^|\/)(src|classes|test-classes)\//.test(file))
  await context.exec(['rm', '-f', '--', ...(await findReports())])
  let exit = await context.exec(['mvn', ...args])
  if (didNotStart(exit) && !(await isInstalled(context, versionCommand))) {
    exit = await context.exec(['./mvnw', ...args])
    if (didNotStart(exit))
      return { kind: 'missing', message: 'Maven is not installed. Install it and a JDK, so that `mvn` is on PATH.' }
  }
  const log = plainText(outputOf(exit))
  if (exit.code !== 0 && !log.includes('[INFO]') && !(await isInstalled(context, versionCommand))) {
    return { kind: 'missing', message: 'Maven does not start. Install it and a JDK, so that `mvn --version` works.' }
  }
  const absent = exit.code !== 0 && (await findAbsentTool(context, log))
  if (absent) {
    const advice = `Add to the plan: \`setup: ${setupCommand}\``
    return { kind: 'missing', message: `Maven has not fetched ${absent}, and checks have no network. ${advice}` }
  }

  const reports: Report[] = []
  for (const path of await findReports()) {
    const own = sources.filter(({ module }) => module === moduleOf(poms, path))
    reports.push(await readSurefire(context, path, own))
  }
  const report = joinReports(reports)
  report.tests = worstOfEach(report.tests)
  checkAgainstLog(report, sources, log)
  if (exit.code !== 0 || hasCrashed(log) || !log.includes('BUILD SUCCESS')) {
    const message = causeOf(log)
    const reported = new Set(report.tests.map(({ file }) => file))
    const unreported = sources.filter(({ file }) => isExpected(file) && !reported.has(file))
    report.problems.push(...(unreported.length > 0 ? unreported.map(({ file }) => ({ file, message })) : [{ message }]))
    const lost = unreported.flatMap(({ file, methods }) => methods.map((name) => failedTest(file, name, unfinished)))
    if (hasCrashed(log)) report.tests.push(...lost)
  }
  return { kind: 'ran', report }
}

/** The code under test can write report files too, but it cannot take back what Maven has logged. */
function checkAgainstLog(report: Report, sources: JavaSource[], log: string): void {
  const fail = (isAffected: (file?: string) => boolean, message: string) => {
    report.tests = report.tests.map((test) =>
      isAffected(test.file) && test.outcome !== 'failed' ? { ...test, outcome: 'failed', message } : test,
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

export async function findFiles(context: ExecContext, ...patterns: string[]): Promise<string[]> {
  const names = patterns.flatMap((pattern) => ['-o', '-name', pattern]).slice(1)
  const skipped = ['(', '-name', '.git', '-o', '-name', 'node_modules', ')', '-prune', '-o']
  const { stdout } = await context.exec(['find', '.', ...skipped, '(', ...names, ')', '-print0'])
  return stdout.split('\0').filter(Boolean).map(posix.normalize).sort()
}
