import { posix } from 'node:path'
import { didNotStart, outputOf } from '../../sandbox/index.js'
import { plainText } from '../../support/index.js'
import { joinReports, type Report } from '../../test-results/index.js'
import { isInstalled } from '../common/exec.js'
import { failedTest, unfinished } from '../common/reports.js'
import type { ExecContext, SuiteRun } from '../runner.js'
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
    const message = failureCauseOf(log)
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
  const isInCrashedModule = (file?: string) =>
    sources.some((each) => each.file === file && modules.includes(each.module))
  fail((file) => !isKnown || isInCrashedModule(file), failureCauseOf(log))
}

export async function findFiles(context: ExecContext, ...patterns: string[]): Promise<string[]> {
  const names = patterns.flatMap((pattern) => ['-o', '-name', pattern]).slice(1)
  const skipped = ['(', '-name', '.git', '-o', '-name', 'node_modules', ')', '-prune', '-o']
  const { stdout } = await context.exec(['find', '.', ...skipped, '(', ...names, ')', '-print0'])
  return stdout.split('\0').filter(Boolean).map(posix.normalize).sort()
}

// Tests print into Maven's log, so it can take a pass away but never give one.

export const setupCommand = "mvn -B test '-Dtest=*#none' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false"

const crash =
  /^\[ERROR\] .*(terminated without properly saying goodbye|There was an error in the forked process|There was a timeout)/m
const unfetchedTool =
  /offline mode and the artifact org\.apache\.maven\.\w+:(maven-(?:resources|compiler|surefire)-plugin|surefire-(?:junit[\w-]*|testng)):\w+:([\w.-]+) has not/

const hasCrashed = (log: string) => crash.test(log)

function crashedClasses(log: string): string[] {
  const lists = log.match(/(?<=^\[ERROR\] Crashed tests:\n)(\[ERROR\] [\w.$]+\n)+/gm) ?? []
  return [...new Set(lists.join('').match(/[\w.$]+$/gm))].sort()
}

function failedClasses(log: string): string[] {
  return log.match(/(?<=Tests run: \d.*<<< (?:FAILURE|ERROR)! -+ in )[\w.$]+$/gm) ?? []
}

/** Why the build failed: the compiler's errors if there are any, with no advice, timings or source. */
function failureCauseOf(log: string): string {
  const running = crashedClasses(log).map((name) => `It was running ${name}.`)
  if (hasCrashed(log)) return `The test JVM ended early, as after System.exit. ${running.join(' ')}`
  const compiler =
    log.match(/(?<=^\[ERROR\] )\S.*\.(java|kt|groovy):.*(\n {2}(symbol|location|required|found|reason) *:.*)*/gm) ?? []
  const general =
    log.match(
      /(?<=^\[(ERROR|FATAL)\] +)(Failed to execute|Plugin |Non-|Unknown |'|Child module|The goal|Error resolving).*(\n\[ERROR\] \w.*){0,3}/gm,
    ) ?? []
  const places = new Map(compiler.toReversed().map((error) => [error.split('\n')[0], error]))
  const lines = compiler.length > 0 ? [...places.values()].sort() : [...new Set(general)]
  const cause = lines.join('\n').replace(/ *-> \[Help \d+\]|^\[ERROR\] /gm, '') || 'Maven failed, although no test did.'
  return cause.includes('offline mode') ? `${cause}\nFetch it in the plan: \`setup: ${setupCommand}\`` : cause
}

/**
 * Names a part of Maven's own test machinery that is not on this machine. A POM can ask for any version of anything,
 * so the log alone doesn't decide: the local repository must have no usable copy at all.
 */
async function findAbsentTool(context: ExecContext, log: string): Promise<string | undefined> {
  const [, name, version] = unfetchedTool.exec(log) ?? []
  if (!name || log.includes(' T E S T S')) return undefined
  const { stdout } = await context.exec(['mvn', '-B', '-o', '-X', 'validate'], { cwd: '/' })
  const repository = /Using local repository at (.+)/.exec(plainText(stdout))?.[1]
  if (!repository) return undefined
  const findJars = ['find', `${repository}/org/apache/maven`, '-name', '*.jar']
  const { stdout: jars } = await context.exec(findJars, { cwd: '/' })
  const has = (pattern: RegExp, ending = '') =>
    jars.split('\n').some((jar) => pattern.test(posix.basename(jar)) && jar.endsWith(ending))
  if (name.startsWith('maven-')) return has(new RegExp(`^${name}-`)) ? undefined : name
  return has(/^surefire-(junit|testng)/, `-${version}.jar`) ? undefined : name
}
