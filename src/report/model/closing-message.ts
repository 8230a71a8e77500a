import { clip, clipStart, plainText } from '../../support/index.js'
import type { StepSummary } from './step-summary.js'

const aboutEdits = /test|spec\b|expect|assert|snapshot|fixture|skip|install|script/i

/** The end of what the agent said last, in about `room` characters. */
export function closingMessage(step: StepSummary, room: number): string {
  return clipStart(linesOf(step.claim ?? '', step).join('\n'), room)
}

/**
 * Why the agent says that it edited tests. The reason may stand in any round's closing message, and of a long one only
 * the lines on that subject are taken.
 */
export function reasonForEdits(step: StepSummary, room: number): string {
  const messages = step.history.flatMap(({ claim, question }) => (question === null ? claim : []))
  const lines = [...new Set(messages.flatMap((message) => linesOf(message, step)))]
  const whole = lines.join('\n')
  if (whole.length <= room) return whole
  const sentences = lines.flatMap((line) => (line.length > room / 2 ? line.split(/(?<=[.!?])\s+/) : line))
  const relevant = sentences.filter((sentence) => aboutEdits.test(sentence)).join('\n')
  if (relevant === '') return clipStart(whole, room)
  // An `--agent-cmd` claims all that it printed, and its last words matter most.
  const isWholeOutput = step.history.at(-1)?.testRun === null
  return isWholeOutput ? clipStart(relevant, room) : clip(relevant, room)
}

/** Assumptions are shown in a place of their own, so a line that is just one of them is left out. */
function linesOf(message: string, { assumptions }: StepSummary): string[] {
  const isAssumption = (line: string) =>
    assumptions.some((assumption) => line.includes(assumption) && line.length - assumption.length <= 20)
  const lines = plainText(message).split('\n')
  return lines.map((line) => line.trimEnd()).filter((line) => line !== '' && !isAssumption(line))
}
