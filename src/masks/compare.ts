import { diffArrays } from 'diff'
import { clip, count, formatDuration } from '../support/index.js'
import { type Expectation, type ExpectedLine, type Slot, showLine } from './expectation.js'
import type { Observation, TimeSpan } from './output.js'
import { accepts } from './slots.js'
import { reachOf } from './tokens.js'

const mostLines = 6
const widest = 160

/** Each case, with how it differs from what was recorded. */
export function compare(cases: Expectation[], observed: Observation[]): { name: string; failure?: string }[] {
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
  const hint = typeof next === 'object' ? [hintFor(next)] : []
  return [`expected: ${show(expected)}`, `actual:   ${show(actual)}`, ...hint]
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

/** How far a text follows a line: how many of its pieces, up to which character, and with which values. */
function follow(pieces: (string | Slot)[], text: string, span: TimeSpan) {
  const values: [Slot, string][] = []
  let [count, at] = [0, 0]
  for (const piece of pieces) {
    const next = pieces[count + 1]
    const value = typeof piece === 'string' ? padded(piece, text, at, next) : valueAt(piece, text, at, next, span)
    if (value === undefined || !text.startsWith(value, at)) break
    if (typeof piece !== 'string') values.push([piece, value])
    at += value.length
    count++
  }
  return { count, at, values }
}

/** Before a number that is aligned to the right, there are as many spaces as keep its end where it was. */
function padded(piece: string, text: string, start: number, next: string | Slot | undefined): string {
  if (typeof next !== 'object' || !['number', 'duration'].includes(next.mask) || !piece.endsWith(' ')) return piece
  const stem = piece.trimEnd()
  const found = stem + (/^ +/.exec(text.slice(start + stem.length))?.[0] ?? ' ')
  const width = found.length + reachOf(next.mask, text, start + found.length)
  return width === piece.length + next.was.length ? found : piece
}

/** The value of each slot, if the text is that line. */
function matchLine(line: ExpectedLine, text: string, span: TimeSpan): [Slot, string][] | undefined {
  if (typeof line === 'string') return line === text ? [] : undefined
  const { count, at, values } = follow(line, text, span)
  return count === line.length && at === text.length ? values : undefined
}

/** Of the values that fit, one after which the line goes on, and then the nearest in length to the recorded one. */
function valueAt(slot: Slot, text: string, start: number, next: string | Slot | undefined, span: TimeSpan) {
  const reach = reachOf(slot.mask, text, start)
  const goesOn = (end: number) =>
    next === undefined ? end === text.length : typeof next !== 'string' || text.startsWith(next, end)
  const distance = (length: number) => Math.abs(length - slot.was.length)
  const lengths = Array.from({ length: reach }, (_, index) => index + 1).filter((length) => goesOn(start + length))
  return [...lengths.sort((a, b) => distance(a) - distance(b)), reach]
    .map((length) => text.slice(start, start + length))
    .find((value) => accepts(slot, value, span))
}

/** Holds ids to the relations that they had: equal ones stay equal, and different ones different. */
class IdRelations {
  readonly #values = new Map<number, string>()
  readonly #owners = new Map<string, number>()

  /** What is wrong with this value here, given those before it. */
  findConflict({ id, mask }: Slot, value: string): string | undefined {
    if (id === undefined) return undefined
    const [known = value, owner = id] = [this.#values.get(id), this.#owners.get(value)]
    if (known !== value) return `<${mask} ${id}> must be the same everywhere, but is ${known} and then ${value}`
    if (owner !== id) return `<${mask} ${id}> must differ from <${mask} ${owner}>, but both are ${value}`
    this.#values.set(id, value)
    // Short values can be equal by chance.
    if (mask !== 'number' && value.length >= 12) this.#owners.set(value, id)
    return undefined
  }
}
