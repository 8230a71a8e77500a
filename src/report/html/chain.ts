import type { Status } from '../../engine/index.js'
import { count } from '../../support/index.js'
import type { TurnEvidence } from '../model/evidence.js'
import type { StepReport } from '../model/report-model.js'
import { isFalseDone } from '../model/turns.js'
import { statusName, statusReason } from '../model/wording.js'
import { type Html, type HtmlContent, html, prose } from './markup.js'
import { sizeText, stepBody } from './step.js'
import type { RunPage } from './step-choices.js'
import { layOutGraph, stepGraph, stepGraphWidth } from './step-graph.js'
import { titleOf } from './step-title.js'

const marks: Record<Status, string> = {
  verified: 'M-4 0l3 3l5-6',
  'no-regressions': 'M-4-2h8M-4 2h8',
  merged: 'M-3-3l3 3l-3 3M1-3l3 3l-3 3',
  provisional: 'M-4 1q2-4 4-1t4-1',
  failed: 'M-3-3l6 6M3-3l-6 6',
  error: 'M0-4v4M0 4v.1',
  waiting: 'M-2-3.5v7M2-3.5v7',
  blocked: 'M-4 0h8',
  pending: 'M-4 0h.1M0 0h.1M4 0h.1',
}

/** The steps along their dependencies, one line each. */
export function chain(page: RunPage, evidence: TurnEvidence[]): Html {
  const { steps } = page.model
  const graph = layOutGraph(steps)
  const width = stepGraphWidth(graph)
  const rows = steps.map((step, row) => {
    const lines = graph[row]
    return html`<li class="${step.status}">
      ${lines && stepGraph(lines, width, marks[step.status], step.foundation)}
      <details class="step ${step.status}" id="step-${step.index}" data-step="${step.id}" data-status="${step.status}" data-seen="${step.seen}">${stepLine(step)}${stepBody(step, page, evidence)}</details>
    </li>`
  })
  return html`<ol class="chain card" style="--graph-width:${width}px">${rows}</ol>`
}

function stepLine(step: StepReport): Html {
  const reason = statusReason(step)
  const repairs = step.repairs > 0 && !reason.includes('repair') && `, ${count(step.repairs, 'repair')}`
  return html`<summary class="row">
    <span class="request"><b>${step.id}</b> <span>${prose(titleOf(step))}</span> ${step.turns.some(isFalseDone) && html`<span class="flag">False “done”</span>`}</span>
    <span class="standing"><span class="pill">${statusName(step)}</span> ${reason}${repairs}</span>
    <span class="size">${sizeText(step)} ${linesView(step)}</span>
  </summary>`
}

function linesView({ change }: StepReport): HtmlContent {
  if (!change?.lines || change.files.length === 0) return false
  const [plus, minus] = [change.lines.additions, change.lines.deletions].map((amount) => amount.toLocaleString('en-US'))
  return html`<span class="change-size"><span class="change-plus">+${plus}</span> <span class="change-minus">−${minus}</span></span>`
}
