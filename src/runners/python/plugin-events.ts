import { z } from 'zod'
import type { Exit } from '../../sandbox/index.js'
import { groupBy, jsonAs } from '../../support/index.js'
import { type Report, type TestResult, withCapturedOutput, withoutStackTrace } from '../../test-results/index.js'
import { withoutCanaries } from '../common/canary.js'
import { splitMarkedOutput } from '../common/marked-output.js'
import { hasFailure, unfinished, worstFirst } from '../common/reports.js'

const test = z.number()
const file = z.string().nullable()
const message = z.string()
const outcome = z.enum(['passed', 'failed', 'skipped', 'flaky'])

/** What assets/runners/python/tieoff_report.py writes. */
const eventSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('loading'), file }),
  z.object({ event: z.literal('collected'), test, id: z.string(), file: z.string() }),
  /** Null where there was no place for one. */
  z.object({ event: z.literal('canary'), test: test.nullable() }),
  z.object({ event: z.literal('running'), test }),
  z.object({ event: z.literal('result'), test, outcome, message, output: z.string().optional() }),
  z.object({ event: z.literal('problem'), file, message }),
  z.object({ event: z.literal('tampered'), message }),
  z.object({ event: z.literal('finished'), succeeded: z.boolean() }),
])
type Event = z.infer<typeof eventSchema>

const foreignLine: Event = { event: 'tampered', message: 'Something other than the test runner wrote to its report.' }

/** Folds the events of one run into a report. */
export function readEvents(text: string, marked: Exit, isCanaryDue: boolean): Report {
  const { exit, printedBy } = splitMarkedOutput(marked)
  const events = text
    .split('\n')
    .slice(0, -1)
    .map((line) => jsonAs(line, eventSchema) ?? foreignLine)
  const tests = readTests(events, printedBy)
  const problems = events
    .filter((each) => each.event === 'problem')
    .map(({ file, message }) => ({ file: file ?? undefined, message }))
  const tampered = events.find((each) => each.event === 'tampered')
  const finished = events.find((each) => each.event === 'finished')
  const planted = events.find((each) => each.event === 'canary')?.test
  const canaries = new Set([...tests].flatMap(([test, result]) => (test === planted ? result : [])))
  const needsCanary = isCanaryDue && planted !== null && finished && !tampered
  const checked = withoutCanaries({ tests: [...tests.values()], problems: [] }, canaries, () =>
    needsCanary ? '' : undefined,
  )
  const report: Report = { tests: checked.tests, problems: [...problems, ...checked.problems] }
  if (tampered) {
    const { message } = tampered
    report.tests = report.tests.map((each) => ({ ...each, outcome: 'failed', message }))
    report.problems.push({ message })
  }

  const isExplained = report.problems.some(({ file }) => file === undefined)
  if (!finished && !isExplained) report.problems.push(...cutShort(events, exit))
  else if (!isExplained && report.tests.some(({ message }) => message === unfinished)) {
    report.problems.push({ message: 'The run stopped before all its tests had run.' })
  } else if ((!finished?.succeeded || exit.code !== 0) && !hasFailure(report)) {
    report.problems.push({ message: `The runner failed, although no test did. ${endOfStderr(exit)}` })
  }
  return report
}

function readTests(events: Event[], printedBy: (test: number) => string): Map<number, TestResult> {
  const resultEvents = events.filter((each) => each.event === 'result')
  const results = groupBy(resultEvents, ({ test }) => test)
  const collected = new Map(events.filter((each) => each.event === 'collected').map((each) => [each.test, each]))
  const resultOf = ({ test, id, file }: { test: number; id: string; file: string }): TestResult => {
    const own = results.get(test) ?? []
    const outcome = worstFirst.find((each) => own.some((result) => result.outcome === each))
    if (!outcome) return { id, file, outcome: 'failed', message: unfinished }
    const messages = own
      .filter((result) => result.outcome === outcome)
      .map(({ message }) => withoutPythonTrace(message))
    const output = outcome === 'failed' ? own.find((result) => result.output)?.output || printedBy(test) : ''
    return { id, file, outcome, message: withCapturedOutput(messages.join('\n'), output) }
  }
  return new Map([...collected].map(([test, each]) => [test, resultOf(each)]))
}

// A message is already free of its own trace, but may quote that of a subprocess.
function withoutPythonTrace(message: string): string {
  return /^\s*File ".*", line \d+/m.test(message) ? withoutStackTrace(message) : message
}

function cutShort(events: Event[], exit: Exit): Report['problems'] {
  const ended = `Python ended with exit code ${exit.code}`
  const last = events.findLast((each) => each.event === 'loading' || each.event === 'running')
  if (last?.event === 'loading' && last.file) {
    return [
      { file: last.file, message: `${ended} while this file loaded.` },
      { message: `${ended} while ${last.file} loaded.` },
    ]
  }
  const running = events
    .filter((each) => each.event === 'collected')
    .find(({ test }) => last?.event === 'running' && test === last.test)
  if (running) return [{ message: `${ended} during ${running.id}.` }]
  return [{ message: `${ended} before the tests had run. ${endOfStderr(exit)}` }]
}

/** The end of what a run wrote to stderr, without the lines that hold timings. */
export function endOfStderr({ stderr }: Exit): string {
  const lines = withoutStackTrace(stderr).split('\n')
  return lines
    .filter((line) => line.trim() && !/ in \d+\.\d+s|^-+$/.test(line))
    .slice(-6)
    .join('\n')
}
