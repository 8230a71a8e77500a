import type { Status } from '../../engine/index.js'
import { condenseFailures } from '../../grading/index.js'
import { requestWithoutAnswers } from '../../plan/index.js'
import { clip, count, oneLine, someOf } from '../../support/index.js'
import { describeProbes } from '../model/behaviour/overview.js'
import type { TurnEvidence } from '../model/evidence.js'
import { groupAdjacent } from '../model/group-adjacent.js'
import type { ReportModel, StepReport } from '../model/report-model.js'
import { capitalize } from '../model/step-names.js'
import { failuresOf, isFalseDone, type StepTurn } from '../model/turns.js'
import { claimGist, endingNames, statusName, statusReason, statusWithReason, turnResultText } from '../model/wording.js'
import { type Html, type HtmlContent, html, prose } from './markup.js'
import { stepBody } from './step.js'
import { layOutGraph, stepGraph, stepGraphWidth } from './step-graph.js'

const mostRows = 24
const mostTurns = 3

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

/** The steps along their dependencies, each with what the agent said beside what the checks found. */
export function chain(model: ReportModel, evidence: TurnEvidence[]): Html {
  const groups = foldSteps(model.steps)
  const graph = layOutGraph(
    groups.map((steps) => ({ ids: steps.map(({ id }) => id), buildsOn: steps.flatMap(({ buildsOn }) => buildsOn) })),
  )
  const width = stepGraphWidth(graph)
  const rows = groups.map((steps, row) => {
    const [first, lines] = [steps[0], graph[row]]
    if (!lines) return false
    const each = steps.map((step) => stepFold(step, model, evidence))
    const drawing = stepGraph(lines, width, marks[first.status], steps.length === 1 && first.foundation)
    return html`<li class="${first.status}">${drawing}${steps.length === 1 ? each : groupFold(steps, each)}</li>`
  })
  return html`<div class="chain card" style="--graph-width:${width}px">
    <div class="row heads" aria-hidden="true"><span>Step</span><span class="pair"><span>The agent said</span><span>The checks found</span></span></div>
    <ol>${rows}</ol>
  </div>`
}

/** In a long run, neighbours to which nothing happened share a row. */
function foldSteps(steps: StepReport[]): [StepReport, ...StepReport[]][] {
  const isPlain = ({ status, turns, findings }: StepReport) =>
    ['verified', 'no-regressions', 'merged', 'provisional', 'blocked', 'pending'].includes(status) &&
    turns.length <= (status === 'pending' ? 0 : 1) &&
    findings.every(({ weight }) => weight !== 'defect')
  return groupAdjacent(steps, (step) => (steps.length > mostRows && isPlain(step) ? statusWithReason(step) : step))
}

function groupFold(steps: StepReport[], folds: Html[]): Html {
  const [first, last] = [steps[0], steps.at(-1)]
  return html`<details class="group"><summary class="row">
    <span class="request"><b>${first?.id}–${last?.id}</b> <span class="quiet">${count(steps.length, 'step')}</span></span>
    <span class="pair"><span></span>${first && statusPill(first)}</span>
  </summary>${folds}</details>`
}

function stepFold(step: StepReport, model: ReportModel, evidence: TurnEvidence[]): Html {
  const shown = step.turns.filter((turn) => turn.by !== 'regrading' || turn === step.turns.at(-1)).slice(-mostTurns)
  const pairs = shown.map((turn) => pair(turn, turn === shown.at(-1) && statusPill(step), model.isLive))
  const notes = [
    step.foundation && 'Foundation',
    step.buildsOn.length > 0 && `${step.foundation ? 'builds' : 'Builds'} on ${someOf(step.buildsOn, 4)}`,
    step.after.length > 0 && `After ${someOf(step.after, 4)}`,
    capitalize(describeProbes(step)),
  ].filter(Boolean)
  return html`<details class="step ${step.status}" id="step-${step.index}"><summary class="row">
    <span class="request"><b>${step.id}</b> <span>${prose(clip(oneLine(requestWithoutAnswers(step.request).split('\n\n')[0] ?? ''), 160))}<small>${notes.join(' · ')}</small></span></span>
    <span class="pairs">${pairs.length > 0 ? pairs : html`<span class="pair"><span></span>${statusPill(step)}</span>`}</span>
  </summary>${stepBody(step, model, evidence)}</details>`
}

function statusPill(step: StepReport): Html {
  return html`<span class="standing ${step.status}"><span class="pill">${statusName(step)}</span> ${statusReason(step)}</span>`
}

function pair(turn: StepTurn, status: HtmlContent, isLive: boolean): Html {
  const [first, ...more] = condenseFailures(failuresOf(turn))
  const failure =
    first &&
    html`<span class="caught"><b>${turnResultText(turn)}</b><small>${clip(oneLine(first.test), 120)}${more.length > 0 && `, and ${more.length} more`}</small></span>`
  return html`<span class="pair${isFalseDone(turn) && ' false-done'}">
    <span class="said">${isFalseDone(turn) && html`<span class="flag">False “done”</span> `}${said(turn, isLive)}</span>
    <span>${status}${failure || (!status && turnResultText(turn))}</span>
  </span>`
}

function said(turn: StepTurn, isLive: boolean): HtmlContent {
  const aside = (text: string) => html`<i class="quiet">${text}</i>`
  if (turn.by !== 'agent')
    return aside(turn.by === 'person' ? 'A person edited the work' : 'The same work, graded again')
  if (!turn.round?.ended) return aside(isLive ? 'Working now' : 'The round has not ended')
  if (turn.round.ended.question !== undefined) return aside('It asked a question')
  const [ending, gist] = [endingNames[turn.round.ended.ending], clip(claimGist(turn.round.ended), 110)]
  return html`${ending && aside(`(${ending}) `)}${gist ? html`<q>${gist}</q>` : aside('Nothing')}`
}
