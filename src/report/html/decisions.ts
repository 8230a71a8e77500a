import { stateOfStep } from '../../engine/index.js'
import { requestWithoutAnswers } from '../../plan/index.js'
import { type DecisionPart, decisionParts } from '../model/decisions.js'
import type { StepNeed } from '../model/needs.js'
import { stepChangeView } from './change.js'
import { editsView } from './edits.js'
import { failureList } from './failures.js'
import { disclosure, type Html, type HtmlContent, html, prose } from './markup.js'
import { needCard, quoteView } from './need-card.js'
import { sizeText } from './step.js'
import { type RunPage, stepChoices } from './step-choices.js'
import { titleOf } from './step-title.js'

/** A step that waits or has failed, with its evidence. */
export function stepCard(need: StepNeed, page: RunPage): Html {
  const { step, asked, consequence } = need
  const { model, commands } = page
  const request = requestWithoutAnswers(step.request).trim()
  const parts = decisionParts(asked, model.summary, commands)
  const quotes = [
    request !== titleOf(step) && quoteView('The request', prose(request)),
    ...parts.map((part) => part.kind === 'quote' && quoteView(part.label, prose(part.text.trim()))),
  ]
  const edits = asked.needsApproval
  const { work } = stateOfStep(model.state, step.id)
  const change = work?.tree !== work?.base && stepChangeView(step.id, model, 'need')
  const evidence = [
    quotes.some(Boolean) && html`<div class="sayings">${quotes}</div>`,
    parts.map(partView),
    edits && editsView(edits),
    edits?.failures.length
      ? disclosure('What would fail or be gone without these edits', failureList(edits.failures))
      : '',
    change && disclosure(['The whole change', sizeText(step)].filter(Boolean).join(': '), change),
  ]
  return needCard(need, {
    id: `step-${step.index}`,
    seen: step.seen,
    label: labels[asked.waitsFor ?? ''] ?? false,
    title: prose(titleOf(step)),
    aside: consequence,
    evidence,
    choices: stepChoices(step, asked, page),
  })
}

const labels: Record<string, string> = { rejection: 'Came back unchanged', confirmation: 'Nothing changed' }

function partView(part: DecisionPart): HtmlContent {
  if (part.kind === 'sentence') return html`<p>${prose(part.text)}</p>`
  return part.kind === 'failures' && failureList(part.failures, 2)
}
