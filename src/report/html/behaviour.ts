import { clip, count } from '../../support/index.js'
import { changeCard, type InputCard } from '../model/behaviour/cards.js'
import { excerptOutcomes, outcomeLines } from '../model/behaviour/excerpts.js'
import { openQuestionCards } from '../model/behaviour/open-questions.js'
import { overviewBehaviour } from '../model/behaviour/overview.js'
import { RunCommands } from '../model/commands.js'
import { mayDecide } from '../model/next-commands.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import { disclosure, type Html, type HtmlContent, html, prose, section } from './markup.js'

const mostCards = { changes: 30, questions: Number.POSITIVE_INFINITY }
const room = { lines: 8, width: 110 }
const mostCharacters = 20_000

/** The surprising changes of the whole run, and the open questions. */
export function behaviourSections(model: ReportModel, commands: RunCommands): HtmlContent {
  const { changes, notes, questions, questionNotes } = overviewBehaviour(model.summary, commands, mostCards)
  const resume = `After a pin or an answer, run \`${commands.forRun('resume')}\`.`
  const part = (id: string, title: string, sentences: string[], cards: InputCard[]) => {
    const lead = [...sentences, ...(cards.some((card) => card.commands.length > 0) ? [resume] : [])].join(' ')
    const body = html`<div class="needs">${cards.map((card) => cardView(card, model))}</div>`
    return (lead !== '' || cards.length > 0) && section(id, title, lead !== '' && prose(lead), body)
  }
  return [
    part('changes', 'What behaves differently', notes, changes),
    part('questions', 'Open questions', questionNotes, questions),
  ]
}

/** Every change and open question of one step. */
export function stepBehaviourView(step: StepReport, model: ReportModel): HtmlContent {
  const commands = mayDecide(model.summary) ? new RunCommands(model.summary, true) : undefined
  const part = (noun: string, cards: InputCard[]) =>
    cards.length > 0 &&
    disclosure(count(cards.length, noun), html`<div class="needs">${cards.map((card) => cardView(card, model))}</div>`)
  return [
    part(
      'changed result',
      step.changes.map((change) => changeCard(step.id, change, commands)),
    ),
    part('open question', openQuestionCards(step, commands)),
  ]
}

function cardView(card: InputCard, { steps }: ReportModel): Html {
  const texts = card.outcomes.map(({ text }) => text)
  const [excerpts, whole] = [excerptOutcomes(texts, room), texts.map(outcomeLines)]
  const isCut = excerpts.some((lines, index) => lines.join('\n') !== whole[index]?.join('\n'))
  return html`<div class="need input ${card.tone}">
    <p><a href="#step-${steps.findIndex(({ id }) => id === card.step)}">${card.heading}</a></p>
    ${card.quotes.map(({ label, text }) => html`<p><b>${label}:</b> <span class="quote">${prose(text.trim())}</span></p>`)}
    <pre>$ ${clip(outcomeLines(card.command).join('\n'), mostCharacters)}</pre>
    ${outcomesView(card, excerpts)}
    ${isCut && disclosure('The whole outcomes', outcomesView(card, whole))}
    ${card.notes.map((note) => html`<p>${note}</p>`)}
    ${card.commands.length > 0 && html`<p class="commands">${card.commands.map(({ command, note }) => html`<span><code>${command}</code> <span class="quiet">${note}</span></span> `)}</p>`}
  </div>`
}

function outcomesView({ outcomes }: InputCard, shown: string[][]): Html {
  const columns = outcomes.map(
    ({ label, isCurrent }, index) =>
      html`<div${isCurrent && html` class="current"`}><dt>${label}</dt><dd><pre>${clip(shown[index]?.join('\n') ?? '', mostCharacters)}</pre></dd></div>`,
  )
  return html`<dl class="outcomes">${columns}</dl>`
}
