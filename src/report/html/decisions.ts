import { count } from '../../support/index.js'
import { additionLines } from '../model/additions.js'
import { cautions } from '../model/cautions.js'
import type { RunCommands } from '../model/commands.js'
import { type Decision, type DecisionPart, listDecisions, statementsOf } from '../model/decisions.js'
import type { ReportModel } from '../model/report-model.js'
import { changedLinesView } from './diff.js'
import { failureList } from './failures.js'
import { type Html, type HtmlContent, html, prose, section } from './markup.js'

const mostFailedCards = 5
const mostEdits = 12
const mostEditLines = 20

/** What stands in the way, before anything that went well. */
export function needsSection({ summary, steps }: ReportModel, commands: RunCommands): HtmlContent {
  const decisions = listDecisions(summary, commands)
  const unshown = decisions.filter(({ step }) => step.status === 'failed').slice(mostFailedCards)
  const cards = decisions
    .filter((decision) => !unshown.includes(decision))
    .map((decision) => decisionCard(decision, summary.steps.indexOf(decision.step)))
  const more =
    unshown.length > 0 &&
    html`<p class="quiet">and ${count(unshown.length, 'more failed step')}, in the chain below</p>`
  const statements = steps.flatMap((step) =>
    statementsOf(step).map(
      ({ label, text }) => html`<li>${quoteView(`In step ${step.id}, ${label.toLowerCase()}`, text)}</li>`,
    ),
  )
  const worthKnowing = [...additionLines(steps), ...cautions(steps, commands)]
  const notes = [...statements, ...worthKnowing.map((line) => html`<li>${prose(line)}</li>`)]
  if (cards.length + notes.length === 0) return false
  const body = html`<div class="needs">${cards}${more}${notes.length > 0 && html`<ul class="cautions">${notes}</ul>`}</div>`
  return section('needs', cards.length > 0 ? 'What needs you' : 'Worth knowing', false, body)
}

function decisionCard({ step, heading, title, parts, consequence, commands }: Decision, index: number): Html {
  const unshown = parts.filter(({ kind }) => kind === 'edit').slice(mostEdits)
  return html`<div class="need ${step.status}">
    <p><a href="#step-${index}">${heading}</a>: ${prose(title)}</p>
    ${consequence && html`<p class="quiet">${consequence}</p>`}
    ${parts.filter((part) => !unshown.includes(part)).map(partView)}
    ${unshown.length > 0 && html`<p class="quiet">and ${count(unshown.length, 'more edit')}, in the chain below</p>`}
    <p class="commands">${commands.map(({ command }) => html`<code>${command}</code> `)}</p>
  </div>`
}

function partView(part: DecisionPart): HtmlContent {
  if (part.kind === 'sentence') return html`<p>${prose(part.text)}</p>`
  if (part.kind === 'quote') return html`<p>${quoteView(part.label, part.text)}</p>`
  if (part.kind === 'failures') return failureList(part.failures, 1)
  return changedLinesView(`${part.label}: ${part.where}`, part.lines, mostEditLines)
}

function quoteView(label: string, text: string): Html {
  return html`<b>${label}:</b> <span class="quote">${text.trim()}</span>`
}
