import { additionLines } from '../model/additions.js'
import { overviewBehaviour } from '../model/behaviour/overview.js'
import { cautions } from '../model/cautions.js'
import { statementsOf } from '../model/decisions.js'
import { listNeeds } from '../model/needs.js'
import { inputCard } from './behaviour.js'
import { stepCard } from './decisions.js'
import { disclosure, type Html, type HtmlContent, html, prose, section } from './markup.js'
import { askedCard } from './questions.js'
import type { RunPage } from './step-choices.js'

export interface NeedCard {
  card: Html
  isDecided: boolean
}

/** The run's own cards, and after them the examiner's questions about work that is still to come. */
export function needCards(page: RunPage): NeedCard[] {
  const needs = listNeeds(page.model)
  const own = needs.map((need) => ({
    card: need.kind === 'step' ? stepCard(need, page) : inputCard(need, page),
    isDecided: need.settled !== undefined,
  }))
  const shown = needs.flatMap((need) => (need.kind === 'question' ? need.question.id : []))
  // An answered question keeps its place until the run has put the answer into its step's request.
  const asked = (page.controls?.states.questions ?? []).filter(
    ({ step, question, answer }) =>
      !shown.includes(question.id) &&
      !(answer && page.model.steps.find(({ id }) => id === step.id)?.request.includes(question.text)),
  )
  return [...own, ...asked.map((each) => ({ card: askedCard(each), isDecided: each.answer !== undefined }))]
}

export function needsSection(cards: NeedCard[]): HtmlContent {
  const list = html`<div class="needs">${cards.map(({ card }) => card)}</div>`
  return cards.length > 0 && section('needs', 'What needs you', false, list)
}

/** Beyond this many lines, those about new files are folded. */
const mostAdditions = 4
const all = { changes: Number.POSITIVE_INFINITY, questions: Number.POSITIVE_INFINITY }

/** What asks for no decision, and should not be missed. */
export function notesSection({ model: { steps, summary }, commands }: RunPage): HtmlContent {
  const { notes, questionNotes } = overviewBehaviour(summary, commands, all)
  const statements = steps.flatMap((step) =>
    statementsOf(step).map(
      ({ label, text }) =>
        html`<li><b>In step ${step.id}, ${label.toLowerCase()}:</b> <span class="quote">${prose(text.trim())}</span></li>`,
    ),
  )
  const refusals = steps.flatMap(({ id, refusedDecisions }) =>
    refusedDecisions.map(
      ({ text, message }) =>
        html`<li class="failed"><b class="outcome">Your decision on step ${id} was not taken up.</b> ${prose(message)} ${text && html`You wrote <q class="quote">${text}</q>`}</li>`,
    ),
  )
  const items = (lines: string[]) => lines.map((line) => html`<li>${prose(line)}</li>`)
  const additions = additionLines(steps)
  const files = additions.length > mostAdditions ? additions.filter((line) => line.startsWith('New files')) : []
  const unfolded = additions.filter((line) => !files.includes(line))
  const shown = [
    ...refusals,
    ...statements,
    ...items([...unfolded, ...cautions(steps, commands), ...notes, ...questionNotes]),
  ]
  if (shown.length + files.length === 0) return false
  const body = html`<div class="card notes">
    ${shown.length > 0 && html`<ul>${shown}</ul>`}
    ${files.length > 0 && disclosure('New files', html`<ul>${items(files)}</ul>`)}
  </div>`
  return section('notes', 'Worth knowing', false, body)
}
