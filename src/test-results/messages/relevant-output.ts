import { clip, oneLine, plainText } from '../../support/index.js'
import { kindOfOutputLine, type OutputLineKind } from './output-lines.js'
import { capturedOutputHeading, outputWithoutStackTraces } from './without-stack-trace.js'

/** With a line before it that says how the command ended, this much fits into a repair's prompt. */
const usualLimit = 1400
const capturedLimit = 600
const gap = '…'

const scoreOfKind: Record<OutputLineKind, number> = {
  'failed-test': 100,
  diagnostic: 90,
  fact: 80,
  trouble: 40,
  other: 10,
  log: 5,
  progress: 0,
}
const closingLines = { count: 4, score: 55 }
/** What follows a failure explains it for about this many lines. */
const longestDetail = 12
/** Lines that differ only in their numbers and strings are a log once there are more of them than this. */
const mostAlike = 10

/**
 * Shortens output to the lines that say what went wrong, wherever they are: the names of failed tests, errors and
 * values, with what stands under them. Output that fits is left as it is.
 */
export function relevantOutput(output: string, limit = usualLimit): string {
  if (output.length <= limit) return output
  const longestLine = Math.min(limit - 2 * (gap.length + 1), Math.max(300, limit / 3))
  const lines = outputWithoutStackTraces(output)
    .split('\n')
    .filter((line) => line.trim())
    .filter((line, index, all) => index >= all.length - closingLines.count || kindOfOutputLine(line) !== 'progress')
    .map((line) => clipAtWord(line.replace(/^\s{9,}/, ' '.repeat(8)), longestLine))
  if (lines.length === 0) return clip(plainText(output).trim(), limit)
  const chosen = chooseLines(lines, limit)
  const parts = lines.flatMap((line, index) => {
    if (chosen.has(index)) return line
    return index === 0 || chosen.has(index - 1) ? gap : []
  })
  return parts.join('\n')
}

/** The cause of a failure, on one line. */
export function failureGist(message: string, limit: number): string {
  // Go heads a compiler's errors with the package's name, which its failure has given already.
  const lines = message.split('\n').filter((line) => !/^# \S+( \[\S+\])?$/.test(line))
  // A long line that is said twice would crowd out the one after it, which often has the cure.
  const distinct = lines.filter((line, index) => line.length < 40 || lines.indexOf(line) === index)
  return oneLine(relevantOutput(distinct.join('\n'), limit))
}

/** A failed test's message, and under it what matters of the test's own output. */
export function withCapturedOutput(message: string, output = ''): string {
  const shown = relevantOutput(plainText(output).trim(), capturedLimit)
  if (!shown || message.includes(shown)) return message
  return `${relevantOutput(message, usualLimit - shown.length)}\n${capturedOutputHeading}\n${shown}`.trim()
}

/** Half of a secret would no longer be recognised and masked, so a cut falls between words where it can. */
function clipAtWord(line: string, limit: number): string {
  const clipped = clip(line, limit)
  return clipped === line ? line : clipped.replace(/(?<=[^\w+/=.-])[\w+/=.-]{1,200}…$/, '…')
}

/** The positions of the best lines that fit, with a mark for each gap. Among equals the later line wins. */
function chooseLines(lines: string[], limit: number): Set<number> {
  const ranked = scoreLines(lines)
    .map((score, index) => ({ score, index }))
    .sort((a, b) => b.score - a.score || b.index - a.index)
  // Beside a clear failure, lines with nothing to them only distract.
  const least = (ranked[0]?.score ?? 0) >= scoreOfKind.diagnostic ? scoreOfKind.other : -Infinity
  const chosen = new Set<number>()
  const isLeftOut = (index: number) => index >= 0 && index < lines.length && !chosen.has(index)
  let room = limit - gap.length
  for (const { score, index } of ranked) {
    const newGaps = Number(isLeftOut(index - 1)) + Number(isLeftOut(index + 1)) - 1
    const cost = (lines[index] ?? '').length + 1 + newGaps * (gap.length + 1)
    // Lines with nothing to them are of use only as an unbroken end.
    if (score < least || (cost > room && score <= scoreOfKind.other)) break
    if (cost > room) continue
    chosen.add(index)
    room -= cost
  }
  return chosen
}

const shapeOf = (line: string) => line.replace(/"[^"]*"|'[^']*'|\b[\da-f-]{8,}\b|\d+/g, '0').slice(0, 60)
const indentOf = (line = '') => line.search(/\S|$/)

function scoreLines(lines: string[]): number[] {
  const kinds = classifyLines(lines)
  const scores = kinds.map((kind) => scoreOfKind[kind])
  const isNoise = (index: number) => kinds[index] === 'log' || kinds[index] === 'progress'
  const raise = (index: number, score: number) => {
    if (index in scores && !isNoise(index)) scores[index] = Math.max(scores[index] ?? 0, score)
  }
  const seen = new Map<OutputLineKind, number>()
  let lastUnindented = -1
  const raised: [index: number, score: number][] = []
  for (const [index, kind] of kinds.entries()) {
    if (indentOf(lines[index]) === 0) lastUnindented = index
    if (scoreOfKind[kind] < scoreOfKind.trouble) continue
    // Each counts less than the one before, so that the first failures keep their details when there are hundreds.
    const earlier = seen.get(kind) ?? 0
    seen.set(kind, earlier + 1)
    const score = scoreOfKind[kind] - (25 * earlier) / (earlier + 10)
    scores[index] = score
    if (kind === 'trouble') continue
    // A linter names the file or the rule once, above the indented places.
    if (kind === 'diagnostic') raised.push([lastUnindented, score])
    // Where no mark tells a failed test's name, it is likely to stand just above the error.
    else if (kind === 'fact') raised.push([index - 1, score - 20], [index - 2, score - 30])
    for (let distance = 1; distance <= longestDetail && !isNoise(index + distance); distance++) {
      const next = kinds[index + distance]
      if (next === kind || next === 'failed-test') break
      raised.push([index + distance, score - 15 - 2 * distance])
    }
  }
  for (const [index, score] of raised) raise(index, score)
  // Where nothing has clearly failed, as after a time-out, even a log's end tells how far the run got.
  const isClear = seen.has('failed-test') || seen.has('diagnostic')
  for (let index = Math.max(0, lines.length - closingLines.count); index < lines.length; index++)
    if (!isClear || !isNoise(index)) scores[index] = Math.max(scores[index] ?? 0, closingLines.score)
  // The first line often says what kind of failure it is.
  raise(0, closingLines.score)
  return scores
}

function classifyLines(lines: string[]): OutputLineKind[] {
  const shapes = lines.map(shapeOf)
  const counts = new Map<string, number>()
  for (const shape of shapes) counts.set(shape, (counts.get(shape) ?? 0) + 1)
  const met = new Set<string>()
  return lines.map((line, index) => {
    const kind = kindOfOutputLine(line)
    const shape = shapes[index] ?? ''
    const isRepeat = met.has(shape)
    met.add(shape)
    if (kind === 'log') return !isRepeat && /\b(error|fatal|panic|critical)\b/i.test(line) ? 'trouble' : kind
    const isCommon = (counts.get(shape) ?? 0) > mostAlike
    if (!isCommon || ['failed-test', 'diagnostic', 'progress'].includes(kind)) return kind
    if (kind === 'other') return indentOf(line) > 0 ? kind : 'log'
    // Values that stand under each of many failed tests look alike too.
    return isRepeat && kind === 'trouble' ? 'log' : isRepeat ? 'other' : kind
  })
}
