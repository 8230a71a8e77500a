import { inspect } from 'node:util'
import { Parser, type Result } from 'tap-parser'
import { z } from 'zod'
import { clip, inputLimits, messageOf, plainText } from '../../support/index.js'
import { withoutStackTrace } from '../messages/without-stack-trace.js'
import { type Report, testId, testResult, unreadable } from '../result.js'
import { filePath, namedFile } from './names.js'

const diagnosticsSchema = z.record(z.string(), z.unknown()).catch({})

export function readTap(text: string): Report {
  const report: Report = { tests: [], problems: [] }
  try {
    for (const stream of parseTapStreams(text)) {
      const { bailedOut } = stream.parser
      collectPoints(stream, [], report, Boolean(bailedOut))
      const [stray] = stream.strays
      if (stray) report.problems.push({ message: `plan not met: a line lies outside the plan: ${clip(stray, 200)}` })
      if (!bailedOut) continue
      const reason = bailedOut === true ? '' : `: ${withoutStackTrace(bailedOut)}`
      report.problems.push({ message: `bailed out${reason}` })
      break
    }
  } catch (error) {
    return unreadable(`the TAP is malformed (${messageOf(error)})`)
  }
  return report
}

function collectPoints(level: TapLevel, path: string[], report: Report, bailedOut: boolean): void {
  for (const [index, point] of level.points.entries()) {
    const titles = [...path, point.name || `test ${index + 1}`]
    const subtest = point.subtest && !isBlank(point.subtest) ? point.subtest : undefined
    const first = report.tests.length
    if (subtest) collectPoints(subtest, titles, report, bailedOut)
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
  const lines = [...said.filter((text) => typeof text === 'string').map((text) => withoutStackTrace(text)), ...values]
  return withoutStackTrace((lines.length > 0 ? lines : point.notes).join('\n'))
}

interface TapPoint {
  name: string
  /** Absent for a subtest that never got its closing line. */
  result?: Result
  /** Comments and indented text after it, where producers without YAML explain a failure. */
  notes: string[]
  subtest?: TapLevel
}

/** A whole stream, or one subtest. */
interface TapLevel {
  points: TapPoint[]
  parser: Parser
}

interface TapStream extends TapLevel {
  /** Lines that look like results, in places where TAP gives them no meaning. */
  strays: string[]
}

// Keeps the parser from taking the end of a name for the start of a buffered subtest.
const braceStandIn = '\ufdd0'

/** Parses each of the streams that a script wrote one after another. Text before the first is noise. */
function parseTapStreams(text: string): TapStream[] {
  return mendTap(text)
    .split(/^(?=TAP version \d+$)/m)
    .map((part) => {
      const parser = new Parser()
      const stream = { ...recordPoints(parser), strays: [] as string[] }
      parser.on('extra', (extra: string) => {
        // A block of broken YAML may quote anything.
        if (/^\s*---\n/.test(extra)) return
        if (/^(ok \d|\s*not ok\b|\s*Bail out!)/.test(extra)) stream.strays.push(extra.trim())
        else if (extra.startsWith(' ')) stream.points.at(-1)?.notes.push(extra.trimEnd())
      })
      parser.end(part)
      return { part, stream }
    })
    .filter(({ part, stream }) => part.startsWith('TAP version') || !isBlank(stream) || stream.strays.length > 0)
    .map(({ stream }) => stream)
}

function isBlank({ points, parser }: TapLevel): boolean {
  return points.length === 0 && parser.syntheticPlan
}

function recordPoints(parser: Parser, depth = 0): TapLevel {
  if (depth > inputLimits.depth) throw new Error(`subtests are nested more than ${inputLimits.depth} deep`)
  const points: TapPoint[] = []
  parser.on('child', (child: Parser) =>
    points.push({ name: child.name, notes: [], subtest: recordPoints(child, depth + 1) }),
  )
  parser.on('assert', (result: Result) => {
    const open = points.at(-1)?.result ? undefined : points.pop()
    const name = result.name.replace(braceStandIn, '{') || (open?.name ?? '')
    points.push({ name, result, notes: [], subtest: open?.subtest })
  })
  parser.on('comment', (comment: string) => {
    if (/^# (Subtest\b|test count\(|(tests|pass|fail|skip) +\d+$|Looks like you)/m.test(comment)) return
    points.at(-1)?.notes.push(comment.replace(/^\s*# ?/, '').trimEnd())
  })
  return { points, parser }
}

/** Mends what real producers write and the parser misreads. */
function mendTap(text: string): string {
  // The parser stops for good at a Unicode line separator.
  const lines = text
    .replace(/[\u2028\u2029]/g, ' ')
    .split('\n')
    .map(plainText)
    .map((line) => (/^ *(TAP version|\d+\.\.\d|(not )?ok\b)/.test(line) ? line.trimEnd() : line))
  return lines
    .map((line, index) => {
      const indent = /^( *)(not )?ok\b/.exec(line)?.[1]
      if (indent === undefined) return line
      const next = lines[index + 1] ?? ''
      const opensSubtest = next.startsWith(`${indent}    `) || next === `${indent}}`
      const mended = escapeHashes(line.replace(/ # (time=[\d.]+m?s|in \d+ m?s(ec)?)(?=( \{)?$)/, ''))
      return opensSubtest ? mended : mended.replace(/\{$/, braceStandIn)
    })
    .join('\n')
}

/** Without this, a skipped test with `#` in its name would count as passed. */
function escapeHashes(line: string): string {
  const directive = /^ *ok\b/.test(line) ? line.search(/\s#\s*(skip|todo)/i) : -1
  return directive < 0 ? line : line.slice(0, directive).replace(/(?<=\s)#/g, '\\#') + line.slice(directive)
}
