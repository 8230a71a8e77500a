import { withoutStackTrace } from '../messages/without-stack-trace.js'
import { numberRepeats, type Report, type TestOutcome, testId, testResult } from '../result.js'
import { type GoStream, type GoTestRun, type PackageRun, parseGoStream } from './go-events.js'

export interface GoTest {
  /** The import path. */
  package: string
  /** As Go names it, with `/` before a subtest. */
  name: string
  outcome: TestOutcome
  message?: string
}

export interface GoProblem {
  /** The import path, or `''` when the stream itself is damaged. */
  package: string
  kind: 'build-failed' | 'package-failed' | 'unfinished'
  /** Names the package and the cause; the compiler's or the package's output follows on further lines. */
  message: string
}

export function readGoJson(text: string): Report {
  const { tests, problems } = readGoPackages(text)
  // A failed build can stop the whole run, and is then the cause worth naming.
  const isStopped = problems.some(({ kind }) => kind === 'build-failed')
  const causes = problems.filter(({ kind }) => !(isStopped && kind === 'unfinished'))
  return {
    tests: numberRepeats(
      tests.map((test) => testResult(testId(test.package, test.name), test.outcome, { message: test.message })),
    ),
    problems: causes.map(({ message }) => ({ message })),
  }
}

/** Reads `go test -json`, keeping packages and test names apart. Each pair appears once. */
export function readGoPackages(text: string): { tests: GoTest[]; problems: GoProblem[] } {
  const stream = parseGoStream(text)
  const tests = new Map<string, GoTest>()
  const problems: GoProblem[] = []
  for (const run of stream.runs) {
    const results = [...run.tests].flatMap(([name, test]) => readTest(name, test, run))
    for (const result of results) {
      const key = `${result.package}\n${result.name}`
      tests.set(key, afterRerun(tests.get(key), result))
    }
    if (run.failedBuild !== undefined) {
      problems.push(problem('build-failed', run.package, stream.builds.get(run.failedBuild)?.output ?? run.output))
    } else if (!run.end) {
      problems.push(problem('unfinished', run.package, run.output))
    } else if (run.end === 'fail' && !results.some(({ outcome }) => outcome === 'failed')) {
      problems.push(problem('package-failed', run.package, run.output))
    }
  }
  return { tests: [...tests.values()], problems: [...problems, ...streamProblems(stream)] }
}

function readTest(name: string, test: GoTestRun, run: PackageRun): GoTest[] {
  // Go reports no end for a benchmark that went well.
  const isUnfinished = test.running > 0 && !(name.startsWith('Benchmark') && run.end === 'pass')
  if (!isUnfinished && test.ends.size === 0) return []
  const outcome = isUnfinished || test.ends.has('fail') ? 'failed' : test.ends.has('skip') ? 'skipped' : 'passed'
  const output = isUnfinished ? `started and never finished\n${test.output}${run.output}` : test.output
  const message = outcome === 'passed' ? '' : withoutStackTrace(output)
  return [{ package: run.package, name, outcome, ...(message && { message }) }]
}

/** Only a pass in a later run of the package makes up for a failure; under `-count`, Go itself fails the run. */
function afterRerun(earlier: GoTest | undefined, later: GoTest): GoTest {
  if (!earlier || earlier.outcome === 'passed' || earlier.outcome === 'skipped' || later.outcome === 'failed')
    return later
  return later.outcome === 'passed' ? { ...earlier, outcome: 'flaky' } : earlier
}

function streamProblems({ runs, builds, isTorn }: GoStream): GoProblem[] {
  const reported = new Set(runs.map(({ failedBuild }) => failedBuild))
  const problems = [...builds]
    .filter(([key, { failed }]) => failed && !reported.has(key))
    .map(([key, { output }]) =>
      problem('build-failed', key.replace(/^.* \[(.*)\]$/, '$1').replace(/\.test$/, ''), output),
    )
  if (isTorn) problems.push({ package: '', kind: 'unfinished', message: 'an event is damaged or cut short' })
  return problems
}

const headlines = {
  'build-failed': 'build failed',
  'package-failed': 'package failed with no failing test',
  unfinished: 'package started and never finished',
}

function problem(kind: GoProblem['kind'], name: string, output: string): GoProblem {
  return {
    package: name,
    kind,
    message: `${name ? `${name}: ` : ''}${headlines[kind]}\n${withoutStackTrace(output)}`.trim(),
  }
}
