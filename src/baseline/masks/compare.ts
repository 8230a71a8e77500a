import { diffArrays } from 'diff'
import type { CaseOutcome } from '../../grading/index.js'
import { clip, count, formatDuration } from '../../support/index.js'
import { type Expectation, type ExpectedLine, type Slot, showLine } from '../format.js'
import type { Observation, TimeSpan } from '../observe/output.js'
import { follow, IdRelations, matchLine } from './match.js'

const mostLines = 6
const widest = 160

/** Each case, with how it differs from what was recorded. */
export function compare(cases: Expectation[], observed: Observation[]): CaseOutcome[] {
  const ids = new IdRelations()
  return cases.map(({ name, parts }, index) => {
    const seen = observed[index]
    if (!seen || seen.trouble) return { name, failure: seen?.trouble ?? 'was not run' }
    const differences = [...new Set([...Object.keys(parts), ...Object.keys(seen.parts)])].flatMap((part) => {
      const [expected, actual] = [parts[part], seen.parts[part]?.lines]
      if (!expected || !actual) return `${part} is ${expected ? 'not written' : 'new'}`
      const lines = differenceOf(expected, actual, seen, ids)
      return lines.length === 0 ? [] : [`${part}:`, ...lines.map((line) => `  ${line}`)].join('\n')
    })
    return { name, failure: differences.length === 0 ? undefined : differences.join('\n') }
  })
}

function differenceOf(expected: ExpectedLine[], actual: string[], span: TimeSpan, ids: IdRelations): string[] {
  const matches = expected.map((line, index) => matchLine(line, actual[index] ?? '', span))
  if (expected.length === actual.length && matches.every((match) => match !== undefined))
    return matches
      .flat()
      .flatMap(([slot, value]) => ids.findConflict(slot, value) ?? [])
      .slice(0, mostLines)
  const pairs = differingLines(expected, actual, span)
  const more = pairs.length > mostLines ? [`and ${count(pairs.length - mostLines, 'more line')}`] : []
  return [...pairs.slice(0, mostLines).flatMap((pair) => showPair(pair, span)), ...more]
}

type Pair = [expected: ExpectedLine | undefined, actual: string | undefined]

function differingLines(expected: ExpectedLine[], actual: string[], span: TimeSpan): Pair[] {
  const isSame = (line: ExpectedLine | undefined, text: ExpectedLine | undefined) =>
    line !== undefined && typeof text === 'string' && matchLine(line, text, span) !== undefined
  const zip = (lines: ExpectedLine[], texts: ExpectedLine[]) =>
    Array.from({ length: Math.max(lines.length, texts.length) }, (_, index) => [lines[index], texts[index]] as Pair)
  const changes = diffArrays<ExpectedLine>(expected, actual, { comparator: isSame, maxEditLength: 200 })
  if (!changes) return zip(expected, actual).filter(([line, text]) => !isSame(line, text))
  return changes.flatMap(({ removed, added, value }, index) => {
    const next = changes[index + 1]
    if (removed) return zip(value, next?.added ? next.value : [])
    return added && !changes[index - 1]?.removed ? zip([], value) : []
  })
}

/** Masked values that are in order are shown on both sides, so that the first difference is the real one. */
function showPair([line, actual]: Pair, span: TimeSpan): string[] {
  const pieces = typeof line === 'string' ? [line] : (line ?? [])
  const { count: followed, at } = follow(pieces, actual ?? '', span)
  const expected = line === undefined ? line : (actual ?? '').slice(0, at) + showLine(pieces.slice(followed))
  let same = 0
  while (expected?.[same] !== undefined && expected[same] === actual?.[same]) same++
  const show = (text: string | undefined) =>
    text === undefined
      ? '(no such line)'
      : visible(clip(same > widest / 2 ? `…${text.slice(same - 40)}` : text, widest))
  const next = actual === undefined ? undefined : pieces[followed]
  return [
    `expected: ${show(expected)}`,
    `actual:   ${show(actual)}`,
    ...(typeof next === 'object' ? [hintFor(next)] : []),
  ]
}

function hintFor({ mask, was, offsetMs: [least, most] = [0, 0] }: Slot): string {
  const offset = Math.round((least + most) / 2000) * 1000
  const distance = `about ${formatDuration(Math.abs(offset))} ${offset > 0 ? 'after' : 'before'} the run`
  const when = least === most ? '' : `, ${least * most > 0 ? distance : 'the time of the run'}`
  return `(the recorded ${mask} was ${clip(was, 80)}${when})`
}

/** Shows what a terminal would not: control characters, and spaces at the end. */
function visible(text: string): string {
  const escaped = text.replace(/[^\P{Cc}\t]/gu, (mark) => JSON.stringify(mark).slice(1, -1))
  return escaped === '' ? '(an empty line)' : escaped.replace(/[ \t]$/, '$&(end of line)')
}
