import picocolors from 'picocolors'
import type { Status } from '../../engine/index.js'
import { condenseFailures } from '../../grading/index.js'
import { explainReadOnly } from '../../sandbox/index.js'
import type { Failure } from '../../store/index.js'
import { clip, oneLine, plainText } from '../../support/index.js'
import { ownerName } from '../model/wording.js'

/** How text for one stream is laid out. */
export interface TextStyle {
  colors: ReturnType<typeof picocolors.createColors>
  width: number
  /** Whether long sentences are broken at `width`, as they are on a terminal. */
  wraps?: boolean
}

/** For text that goes into a file. */
export const plainStyle: TextStyle = { colors: picocolors.createColors(false), width: 120 }

export function styleFor(stream: NodeJS.WriteStream): TextStyle {
  const { NO_COLOR, TERM } = process.env
  const colors = picocolors.createColors(Boolean(stream.isTTY) && !NO_COLOR && TERM !== 'dumb')
  return { colors, width: Math.max(stream.columns || 120, 40), wraps: Boolean(stream.isTTY) }
}

const marks: Record<Status, [string, 'green' | 'cyan' | 'red' | 'yellow' | 'dim']> = {
  verified: ['✔', 'green'],
  'no-regressions': ['○', 'cyan'],
  merged: ['=', 'dim'],
  provisional: ['~', 'yellow'],
  failed: ['✘', 'red'],
  error: ['!', 'red'],
  waiting: ['?', 'yellow'],
  blocked: ['-', 'dim'],
  pending: ['·', 'dim'],
}

export function statusMark(status: Status, style: TextStyle): string {
  return paint(status, marks[status][0], style)
}

export function paint(status: Status, text: string, { colors }: TextStyle): string {
  return colors[marks[status][1]](text)
}

/** The first few failures, each with the start of its message. */
export function failureLines(all: Failure[], style: TextStyle, most: number, messageLines: number): string[] {
  const { colors, width } = style
  const failures = condenseFailures(all)
  const lines = failures.slice(0, most).flatMap((failure) => {
    const message = plainText(failure.message)
      .split('\n')
      // An example's failure is named after its input already.
      .filter((line) => line.trim() !== '' && oneLine(line) !== `input: ${failure.test}`)
    const shown =
      message.length > messageLines
        ? [...message.slice(0, messageLines - 1), message.slice(messageLines - 1).join(' ')]
        : message
    const owner = ` (${ownerName(failure.step)})`
    return [
      `  ${clip(oneLine(failure.test), width - 2 - owner.length)}${colors.dim(owner)}`,
      ...shown.map((line) => colors.dim(clip(`    ${line.replace(/\s+/g, ' ')}`, width))),
    ]
  })
  const hint = explainReadOnly(plainText(failures.map(({ message }) => message).join('\n\n\n')), 'check')
  const more = failures.length > most ? [`  and ${failures.length - most} more`] : []
  return [...lines, ...more, ...(hint ? [`  ${hint}`] : [])]
}
