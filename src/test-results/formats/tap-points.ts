import { Parser, type Result } from 'tap-parser'
import { inputLimits, plainText } from '../../support/index.js'

export interface TapPoint {
  name: string
  /** Absent for a subtest that never got its closing line. */
  result?: Result
  /** Comments and indented text after it, where producers without YAML explain a failure. */
  notes: string[]
  subtest?: TapLevel
}

/** A whole stream, or one subtest. */
export interface TapLevel {
  points: TapPoint[]
  parser: Parser
}

export interface TapStream extends TapLevel {
  /** Lines that look like results, in places where TAP gives them no meaning. */
  strays: string[]
}

// Keeps the parser from taking the end of a name for the start of a buffered subtest.
const braceStandIn = '\ufdd0'

/** Parses each of the streams that a script wrote one after another. Text before the first is noise. */
export function parseTapStreams(text: string): TapStream[] {
  return prepare(text)
    .split(/^(?=TAP version \d+$)/m)
    .map((part) => {
      const parser = new Parser()
      const stream = { ...watch(parser), strays: [] as string[] }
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

export function isBlank({ points, parser }: TapLevel): boolean {
  return points.length === 0 && parser.syntheticPlan
}

function watch(parser: Parser, depth = 0): TapLevel {
  if (depth > inputLimits.depth) throw new Error(`subtests are nested more than ${inputLimits.depth} deep`)
  const points: TapPoint[] = []
  parser.on('child', (child: Parser) => points.push({ name: child.name, notes: [], subtest: watch(child, depth + 1) }))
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
function prepare(text: string): string {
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
