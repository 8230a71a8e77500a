import { clip } from '../../support/index.js'
import type { InputCard } from '../model/behaviour/cards.js'
import { overviewBehaviour } from '../model/behaviour/overview.js'
import type { RunCommands } from '../model/commands.js'
import type { Summary } from '../model/summary.js'
import { inputLines } from '../text/behaviour.js'
import { plainStyle } from '../text/style.js'
import { code, fenced, prose, text } from './markup.js'

const mostCards = { changes: 20, questions: 20 }
const mostLines = 6

/** A block for each surprising change and each open question, so that those which fit are kept. */
export function behaviourMarkdown(summary: Summary, commands: RunCommands): string[] {
  const { changes, notes, questions, questionNotes } = overviewBehaviour(summary, commands, mostCards)
  const resume = `After a pin or an answer, run \`${commands.forRun('resume')}\`.`
  const section = (title: string, sentences: string[], cards: InputCard[]) => {
    const lead = [...sentences, ...(cards.some((card) => card.commands.length > 0) ? [resume] : [])]
    const heading = [`## ${title}`, ...lead.map(prose)].join('\n\n')
    return lead.length + cards.length > 0 ? [heading, ...cards.map(cardMarkdown)] : []
  }
  return [
    ...section('What behaves differently', notes, changes),
    ...section('Open questions', questionNotes, questions),
  ]
}

function cardMarkdown(card: InputCard): string {
  const lines = inputLines(card, plainStyle, mostLines).map((line) => line.slice(2))
  const paragraphs = [
    `**${text(card.heading)}**`,
    ...card.quotes.map((quote) => `${quote.label}: ${prose(clip(quote.text, 2000))}`),
    fenced(lines.join('\n')),
    ...card.notes.map(text),
    card.commands.map(({ command, note }) => `- ${code(command)}: ${note}`).join('\n'),
  ]
  return paragraphs.filter(Boolean).join('\n\n')
}
