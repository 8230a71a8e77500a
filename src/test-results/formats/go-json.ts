import { z } from 'zod'
import { jsonAs } from '../../support/index.js'
import { relevantOutput, withCapturedOutput } from '../messages/relevant-output.js'
import { withoutStackTrace } from '../messages/without-stack-trace.js'
import { type Report, type TestOutcome, testId, testResult } from '../result.js'

export interface GoTest {
  /** The import path. */
  package: string
  /** As Go names it, with `/` before a subtest. */
  name: string
  outcome: TestOutcome
  message?: string
}

interface GoProblem {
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
    tests: tests.map((test) => testResult(testId(test.package, test.name), test.outcome, { message: test.message })),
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
      problems.push(
        packageProblem('build-failed', run.package, stream.builds.get(run.failedBuild)?.output ?? run.output),
      )
    } else if (!run.end) {
      problems.push(packageProblem('unfinished', run.package, run.output))
    } else if (run.end === 'fail' && !results.some(({ outcome }) => outcome === 'failed')) {
      problems.push(packageProblem('package-failed', run.package, run.output))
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
  const message = outcome === 'passed' ? '' : describeTest(output, isUnfinished)
  return [{ package: run.package, name, outcome, ...(message && { message }) }]
}

/** What `t.Error` and its like print: a place, and further lines that are indented under it. */
const ownReport = /^ {4,}[^\s:]+\.go:\d+: .*\n?(?: {8}.*\n?)*/gm

/** The test's own report comes first, and then what the code printed. A panic or a hang is told in its order. */
function describeTest(output: string, isUnfinished: boolean): string {
  const reports = output.match(ownReport)
  if (!reports || isUnfinished || /^panic: /m.test(output)) return withoutStackTrace(output, relevantOutput)
  const printed = withoutStackTrace(output.replace(ownReport, ''), (kept) => kept)
  return withCapturedOutput(withoutStackTrace(reports.join(''), relevantOutput), printed)
}

/** Only a pass in a later run of the package makes up for a failure; under `-count`, Go itself fails the run. */
function afterRerun(earlier: GoTest | undefined, later: GoTest): GoTest {
  if (!earlier || earlier.outcome === 'passed' || earlier.outcome === 'skipped' || later.outcome === 'failed')
    return later
  return later.outcome === 'passed' ? { ...earlier, outcome: 'flaky' } : earlier
}

function streamProblems({ runs, builds, isTorn }: GoStream): GoProblem[] {
  const reported = new Set(runs.map(({ failedBuild }) => failedBuild))
  const packageOf = (key: string) => key.replace(/^.* \[(.*)\]$/, '$1').replace(/\.test$/, '')
  const problems = [...builds]
    .filter(([key, { failed }]) => failed && !reported.has(key))
    .map(([key, { output }]) => packageProblem('build-failed', packageOf(key), output))
  if (isTorn) problems.push({ package: '', kind: 'unfinished', message: 'an event is damaged or cut short' })
  return problems
}

const headlines = {
  'build-failed': 'build failed',
  'package-failed': 'package failed with no failing test',
  unfinished: 'package started and never finished',
}

function packageProblem(kind: GoProblem['kind'], name: string, output: string): GoProblem {
  const headline = `${name ? `${name}: ` : ''}${headlines[kind]}`
  return { package: name, kind, message: `${headline}\n${withoutStackTrace(output)}`.trim() }
}

const eventSchema = z.object({
  Action: z.string(),
  Package: z.string().default(''),
  Test: z.string().optional(),
  Output: z.string().default(''),
  ImportPath: z.string().optional(),
  FailedBuild: z.string().optional(),
})

type Event = z.infer<typeof eventSchema>

/** One run of one package's tests. A stream holds several for a package when failed tests were run again. */
interface PackageRun {
  package: string
  /** Absent if the run never finished. */
  end?: string
  /** The key in `builds` of what did not compile. */
  failedBuild?: string
  output: string
  tests: Map<string, GoTestRun>
}

interface GoTestRun {
  /** How many of its starts have no end. */
  running: number
  /** `pass`, `fail` or `skip`; more than one under `-count`. */
  ends: Set<string>
  output: string
}

interface GoStream {
  runs: PackageRun[]
  builds: Map<string, { failed: boolean; output: string }>
  /** Whether a line starts as an event and is not one. */
  isTorn: boolean
}

const endings = new Set(['pass', 'fail', 'skip'])

/** Sorts the lines of `go test -json` by package run and by test. */
function parseGoStream(text: string): GoStream {
  const stream: GoStream = { runs: [], builds: new Map(), isTorn: false }
  const open = new Map<string, PackageRun>()
  const buildOf = (key: string) => getOrCreate(stream.builds, key, () => ({ failed: false, output: '' }))
  const lines = text.trimEnd().split('\n')
  let compiling: string | undefined
  for (const [index, line] of lines.entries()) {
    const event = line.startsWith('{') ? jsonAs(line, eventSchema) : undefined
    if (!event) {
      stream.isTorn ||=
        /\{"(Time|Action|ImportPath)"/.test(line) || (index === lines.length - 1 && line.startsWith('{'))
      // Before Go 1.24 the compiler's output, and earlier still the verdict on it, came as plain text.
      const failed = /^FAIL\s+(\S+) \[(build|setup) failed\]/.exec(line)?.[1]
      compiling = /^# (\S+)/.exec(line)?.[1] ?? compiling
      if (failed) buildOf(failed).failed = true
      else if (compiling) buildOf(compiling).output += `${line}\n`
    } else if (event.Action.startsWith('build-')) {
      const build = buildOf(event.ImportPath ?? event.Package)
      build.output += event.Output
      build.failed ||= event.Action === 'build-fail'
    } else {
      if (event.Action === 'start') open.delete(event.Package)
      const run = getOrCreate(open, event.Package, () => {
        const started: PackageRun = { package: event.Package, output: '', tests: new Map() }
        stream.runs.push(started)
        return started
      })
      addEvent(event, run)
      if (run.end) open.delete(event.Package)
    }
  }
  return stream
}

function addEvent(event: Event, run: PackageRun): void {
  if (event.Test) {
    const test = getOrCreate(run.tests, event.Test, () => ({ running: 0, ends: new Set<string>(), output: '' }))
    test.output += event.Output
    if (event.Action === 'run') test.running++
    if (!endings.has(event.Action)) return
    test.running = Math.max(0, test.running - 1)
    test.ends.add(event.Action)
    return
  }
  run.output += event.Output
  if (endings.has(event.Action)) run.end = event.Action
  if (/^FAIL\s.* \[(build|setup) failed\]/.test(event.Output)) run.failedBuild = run.package
  if (event.FailedBuild) run.failedBuild = event.FailedBuild
}

function getOrCreate<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  const value = map.get(key) ?? create()
  map.set(key, value)
  return value
}
