import { inspect } from 'node:util'
import { z } from 'zod'
import { clip, messageOf } from '../../support/index.js'
import { withoutStackTrace } from '../messages/without-stack-trace.js'
import { numberRepeats, type Report, testId, testResult, unreadable } from '../result.js'
import { filePath, namedFile } from './names.js'
import { isBlank, parseTapStreams, type TapLevel, type TapPoint } from './tap-points.js'

const diagnosticsSchema = z.record(z.string(), z.unknown()).catch({})

export function readTap(text: string): Report {
  const report: Report = { tests: [], problems: [] }
  try {
    for (const stream of parseTapStreams(text)) {
      const { bailedOut } = stream.parser
      collect(stream, [], report, Boolean(bailedOut))
      const [stray] = stream.strays
      if (stray) report.problems.push({ message: `plan not met: a line lies outside the plan: ${clip(stray, 200)}` })
      if (!bailedOut) continue
      report.problems.push({
        message: bailedOut === true ? 'bailed out' : `bailed out: ${withoutStackTrace(bailedOut)}`,
      })
      break
    }
  } catch (error) {
    return unreadable(`the TAP is malformed (${messageOf(error)})`)
  }
  return { tests: numberRepeats(report.tests), problems: report.problems }
}

function collect(level: TapLevel, path: string[], report: Report, bailedOut: boolean): void {
  for (const [index, point] of level.points.entries()) {
    const titles = [...path, point.name || `test ${index + 1}`]
    const subtest = point.subtest && !isBlank(point.subtest) ? point.subtest : undefined
    const first = report.tests.length
    if (subtest) collect(subtest, titles, report, bailedOut)
    if (!point.result) {
      if (subtest && !bailedOut) report.problems.push({ message: `plan not met: ${testId(...titles)} never finished` })
    } else if (!subtest?.points.length) {
      addTest(point, titles, report)
    } else if (hasFailed(point) && !report.tests.slice(first).some(({ outcome }) => outcome === 'failed')) {
      report.problems.push({ message: `${testId(...titles)} failed with no failing test\n${reasonOf(point)}`.trim() })
    }
  }
  const fault = bailedOut ? undefined : planFault(level)
  if (fault) report.problems.push({ message: `plan not met${path.length ? ` in ${testId(...path)}` : ''}: ${fault}` })
}

function addTest(point: TapPoint, titles: string[], report: Report): void {
  const { type, location } = diagnosticsOf(point)
  const directive = point.result?.skip || point.result?.todo
  // node:test writes an empty `describe` as a point of its own.
  if (type === 'suite' && !directive && !hasFailed(point)) return
  const skippedAll = point.subtest && !isBlank(point.subtest)
  const outcome = hasFailed(point) ? 'failed' : directive || skippedAll ? 'skipped' : 'passed'
  const reason = typeof directive === 'string' ? withoutStackTrace(directive) : ''
  // Only failures have a location, so it stays out of the id.
  const located = typeof location === 'string' ? filePath(location.replace(/(:\d+){1,2}$/, '')) : undefined
  const details = { file: namedFile(titles[0]) ?? located, message: outcome === 'failed' ? reasonOf(point) : reason }
  report.tests.push(testResult(testId(...titles), outcome, details))
}

function hasFailed({ result }: TapPoint): boolean {
  return result !== undefined && !result.ok && !result.skip && !result.todo
}

function planFault({ points, parser }: TapLevel): string | undefined {
  if (parser.planStart < 0 || parser.syntheticPlan) return 'there is no plan line, so the run may have been cut short'
  const planned = parser.planEnd - parser.planStart + 1
  const results = points.flatMap(({ result }) => result ?? [])
  if (results.length !== planned) return `planned ${planned}, ran ${results.length}`
  // node:test numbers the point for a whole file by its place among the files.
  const isMisnumbered = results.some(({ tapError, name }) => tapError && !/\.[cm]?[jt]s$/.test(name))
  return isMisnumbered ? 'a test number is repeated or outside the plan' : undefined
}

function diagnosticsOf({ result }: TapPoint): Record<string, unknown> {
  return diagnosticsSchema.parse(result?.diag)
}

/** Takes only the keys that describe the mismatch: others hold the stack and the source. */
function reasonOf(point: TapPoint): string {
  const diagnostics = diagnosticsOf(point)
  const nested = diagnosticsSchema.parse(diagnostics.error)
  const said = [diagnostics.message, diagnostics.error, nested.message, diagnostics.diff]
  const compared = { ...diagnosticsSchema.parse(diagnostics.data), ...diagnostics }
  const values = ['expected', 'expect', 'wanted', 'actual', 'got', 'found']
    .filter((key) => key in compared)
    .map((key) => `${key}: ${inspect(compared[key], { depth: 6 })}`)
  const lines = [...said.filter((text) => typeof text === 'string').map(withoutStackTrace), ...values]
  return withoutStackTrace((lines.length > 0 ? lines : point.notes).join('\n'))
}
