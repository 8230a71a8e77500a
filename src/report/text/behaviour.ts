import { changeCard, type InputCard } from '../model/behaviour/cards.js'
import { breakAtColumn, compareLines, excerptOutcomes, outcomeLines } from '../model/behaviour/excerpts.js'
import { openQuestionCards } from '../model/behaviour/open-questions.js'
import { describeProbes, overviewBehaviour, probeRemarks } from '../model/behaviour/overview.js'
import { RunCommands } from '../model/commands.js'
import { mayDecide } from '../model/next-commands.js'
import { capitalize } from '../model/step-names.js'
import type { StepSummary } from '../model/step-summary.js'
import type { Summary } from '../model/summary.js'
import { commandLines } from './command-lines.js'
import { paint, type TextStyle } from './style.js'
import { labelledLines, wholeLines } from './wrap.js'

const mostCards = { changes: 12, questions: 5 }
/** Lines of a command, and of each outcome, in the summary. */
const mostLines = 3

/** The summary's blocks: the surprising changes, a count of the rest, and the open questions. */
export function behaviourBlocks(summary: Summary, commands: RunCommands, style: TextStyle): string[][] {
  const { changes, notes, questions, questionNotes } = overviewBehaviour(summary, commands, mostCards)
  const paragraphs = (texts: string[]) => texts.flatMap((text) => wholeLines(text, '', style))
  const resume = { command: commands.forRun('resume'), note: 'grade again; the agent mends what then fails' }
  const example = changes.find((card) => card.commands.length > 0)
  // With new answers, the summary ends by suggesting a resume anyway.
  const hasChoices =
    [...changes, ...questions].some((card) => card.commands.length > 0) &&
    !summary.steps.some(({ hasNewAnswers }) => hasNewAnswers)
  const lead = changes.length > 1 ? 'To make a result a check, give its id:' : 'To make a result a check:'
  return [
    // The commands are the same for every change, so they are given once.
    ...changes.map((card) => cardLines({ ...card, commands: [] }, style, mostLines)),
    [...paragraphs(notes), ...(example ? [lead, ...commandLines(example.commands, style)] : [])],
    ...questions.map((card) => cardLines(card, style, mostLines)),
    [
      ...paragraphs(questionNotes),
      ...(hasChoices ? ['After a pin or an answer:', ...commandLines([resume], style)] : []),
    ],
  ]
}

/** Every change and open question of one step, whole. */
export function stepBehaviourText(summary: Summary, step: StepSummary, style: TextStyle, namesRun = false): string {
  const commands = mayDecide(summary) ? new RunCommands(summary, namesRun) : undefined
  const cards = [
    ...step.changes.map((change) => changeCard(step.id, change, commands)),
    ...openQuestionCards(step, commands),
  ]
  const tally = describeProbes(step)
  const remarks = probeRemarks(step).flatMap(({ label, text }) => labelledLines(label, text, '  ', style))
  const blocks = [
    [...(tally ? wholeLines(capitalize(tally), '', style).map((line) => style.colors.bold(line)) : []), ...remarks],
    ...cards.map((card) => cardLines(card, style)),
  ]
  return blocks.flatMap((lines) => lines.join('\n') || []).join('\n\n')
}

/** Without `most`, nothing is left out. */
function cardLines(card: InputCard, style: TextStyle, most?: number): string[] {
  const { colors } = style
  const heading = wholeLines(`${card.heading} (${card.id})`, '', style)
  return [
    ...heading.map((line) => colors.bold(paint(card.tone, line, style))),
    ...card.quotes.flatMap(({ label, text }) => labelledLines(label, text, '  ', style)),
    ...inputLines(card, style, most),
    ...card.notes.flatMap((note) => wholeLines(note, '  ', style)),
    ...commandLines(card.commands, style),
  ]
}

/** The command, and below it each outcome beside its label. In long outcomes that are whole, `>` marks what differs. */
export function inputLines({ command, outcomes }: InputCard, style: TextStyle, most?: number): string[] {
  const { colors, width, wraps } = style
  const column = Math.max(...outcomes.map(({ label }) => label.length)) + 4
  const broken = (line: string, room: number) => (wraps || most ? breakAtColumn(line, room) : [line])
  const texts = outcomes.map(({ text }) => text)
  const isMarked = texts.some((text) => outcomeLines(text).length > mostLines)
  const whole = ({ text, differs }: { text: string; differs: boolean }) =>
    isMarked
      ? broken(text, width - column - 2).map((line) => `${differs ? '>' : ' '} ${line}`)
      : broken(text, width - column)
  const shown = most
    ? excerptOutcomes(texts, { lines: most, width: width - column })
    : compareLines(texts).map((lines) => lines.flatMap(whole))
  const typed = outcomeLines(command).flatMap((line) => broken(line, width - 4))
  const shownCommand = most && typed.length > most ? [...typed.slice(0, most - 1), '…'] : typed
  return [
    ...shownCommand.map((line, index) => `  ${colors.dim(index === 0 ? '$' : ' ')} ${line}`),
    ...outcomes.flatMap(({ label, isCurrent }, index) =>
      (shown[index] ?? []).map((line, place) => {
        const lead = (place === 0 ? `  ${label}` : '').padEnd(column)
        return `${colors.dim(lead)}${isCurrent ? colors.bold(line) : line}`
      }),
    ),
  ]
}
