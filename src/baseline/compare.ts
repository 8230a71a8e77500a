import { diffArrays } from 'diff'
import type { CaseOutcome } from '../grading/judge.js'
import { formatDuration } from '../support/duration.js'
import { clip, count } from '../support/text.js'
import { type Expectation, type Line, showLine, slotsOf } from './baseline.js'
import { Ids, matchLine } from './match.js'
import type { Observation, Span } from './reading.js'

const mostLines = 6
const widest = 160

/** Each case, with how it differs from what was recorded. */
export function compare(cases: Expectation[], observed: Observation[]): CaseOutcome[] {
  const ids = new Ids()
  return cases.map(({ name, parts }, index) => {
    const seen = observed[index]
    if (!seen || seen.trouble) return { name, failure: seen?.trouble ?? 'was not run' }
    const differences = [...new Set([...Object.keys(parts), ...Object.keys(seen.parts)])].flatMap((part) => {
      const [expected, actual] = [parts[part], seen.parts[part]?.lines]
      if (!expected || !actual) return `${part} is ${expected ? 'missing' : 'new'}`
      const lines = differenceOf(expected, actual, seen, ids)
      return lines.length === 0 ? [] : [`${part}:`, ...lines.map((line) => `  ${line}`)].join('\n')
    })
    return { name, failure: differences.length === 0 ? undefined : differences.join('\n') }
  })
}

function differenceOf(expected: Line[], actual: string[], span: Span, ids: Ids): string[] {
  const matches = expected.map((line, index) => matchLine(line, actual[index] ?? '', span))
  if (expected.length === actual.length && matches.every((match) => match !== undefined))
    return matches
      .flat()
      .flatMap(([slot, value]) => ids.objection(slot, value) ?? [])
      .slice(0, mostLines)
  const pairs = differingLines(expected, actual, span)
  const more = pairs.length > mostLines ? [`and ${count(pairs.length - mostLines, 'more line')}`] : []
  return [...pairs.slice(0, mostLines).flatMap(showPair), ...more]
}

type Pair = [expected: Line | undefined, actual: string | undefined]

function differingLines(expected: Line[], actual: string[], span: Span): Pair[] {
  const isSame = (line: Line | undefined, text: Line | undefined) =>
    line !== undefined && typeof text === 'string' && matchLine(line, text, span) !== undefined
  const zip = (lines: Line[], texts: Line[]) =>
    Array.from({ length: Math.max(lines.length, texts.length) }, (_, index) => [lines[index], texts[index]] as Pair)
  const changes = diffArrays<Line>(expected, actual, { comparator: isSame, maxEditLength: 200 })
  if (!changes) return zip(expected, actual).filter(([line, text]) => !isSame(line, text))
  return changes.flatMap(({ removed, added, value }, index) => {
    const next = changes[index + 1]
    if (removed) return zip(value, next?.added ? next.value : [])
    return added && !changes[index - 1]?.removed ? zip([], value) : []
  })
}

function showPair([line, actual]: Pair): string[] {
  const expected = line === undefined ? undefined : showLine(line)
  const from = expected !== undefined && actual !== undefined ? startOfInterest(line as Line, actual) : 0
  const show = (text: string | undefined) =>
    text === undefined ? '(no such line)' : visible(clip(from > 0 ? `…${text.slice(from)}` : text, widest))
  return [`expected: ${show(expected)}`, `actual:   ${show(actual)}`, ...slotsOf(line ?? '').flatMap(hintFor)]
}

/** Where to start showing a long line, so that its first difference is in sight. */
function startOfInterest(line: Line, actual: string): number {
  const expected = showLine(line)
  let same = 0
  while (same < expected.length && expected[same] === actual[same]) same++
  return same > widest - 40 ? same - 40 : 0
}

function hintFor({ mask, was, offsetMs = 0 }: ReturnType<typeof slotsOf>[number]): string[] {
  if (Math.abs(offsetMs) < 2000) return []
  const distance = formatDuration(Math.round(Math.abs(offsetMs) / 1000) * 1000)
  return [`  (<${mask}> is written like ${was}, and lies about ${distance} ${offsetMs > 0 ? 'ahead' : 'back'})`]
}

/** Shows what a terminal would not: control characters, and spaces at the end. */
function visible(text: string): string {
  const escaped = text.replace(/[^\P{Cc}\t]/gu, (mark) => JSON.stringify(mark).slice(1, -1))
  return escaped === '' ? '(an empty line)' : escaped.replace(/[ \t]$/, '$&(end of line)')
}
