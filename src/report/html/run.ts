import { basename } from 'node:path'
import { quote } from 'shell-quote'
import { listGroups } from '../../measures/index.js'
import { describeApproval } from '../../store/index.js'
import { count, formatDuration, oneLine, someOf } from '../../support/index.js'
import { cautions, suspectCheckText } from '../model/cautions.js'
import type { TurnEvidence } from '../model/evidence.js'
import { weightTally } from '../model/findings.js'
import { allFindings, type ReportModel, type StepReport } from '../model/report-model.js'
import {
  agentLabel,
  costText,
  outcomeLabel,
  ratesText,
  runHeadline,
  sealMeanings,
  sourceNames,
  statusNames,
  statusWithReason,
} from '../model/wording.js'
import { plainStyle } from '../text/style.js'
import { nextCommands } from '../text/summary.js'
import { chain } from './chain.js'
import { findingList } from './findings.js'
import { gridSection } from './grid.js'
import { block, type Html, type HtmlContent, html, page, prose, section, tile } from './markup.js'
import { failureList } from './step.js'

export function runHtml(model: ReportModel, evidence: TurnEvidence[]): string {
  const { summary } = model
  const body = html`
    ${heading(model)}
    ${tiles(model)}
    ${!model.within && needsSection(model)}
    ${section('chain', 'The chain', 'Open a step for its rounds, with their feedback, diffs and transcripts.', chain(model, evidence))}
    ${gridSection(model)}
    ${findingsSection(model)}
    ${!model.within && nextSection(model)}
    ${sourcesSection(model)}`
  const title = `${oneLine(summary.title)}: ${outcomeLabel(summary).name.toLowerCase()}`
  return page({ title, assets: ['run.css'], body })
}

function heading(model: ReportModel): Html {
  const { summary, at } = model
  const { name, status } = outcomeLabel(summary)
  const time = `${at.slice(0, 16).replace('T', ' ')} UTC`
  return html`<header>
    <p class="eyebrow">tieoff ${model.within ? `attempt ${basename(model.folder)}` : `run ${summary.run}`} · ${agentLabel(model)} · ${time}</p>
    <div class="title"><h1>${prose(summary.title)}</h1><span class="pill large ${status}">${name}</span></div>
    <p class="headline">${runHeadline(model)}</p>
    ${statusSquares(model)}
    ${summary.running && html`<p class="notice pending">This run is still going. The page shows it stood at ${time}.</p>`}
    ${summary.error && html`<p class="notice error">${prose(summary.error)}</p>`}
  </header>`
}

function tiles({ summary, figures, turns }: ReportModel): Html {
  const { falseDones, claimedDone, defects, activeMs } = figures
  const rounds = turns.flatMap(({ round }) => round ?? [])
  const agentMs = rounds.reduce((sum, { workedMs }) => sum + workedMs, 0)
  const seal = summary.isolation
  return html`<dl class="tiles">
    ${tile('False “done”s', falseDones, `of ${count(claimedDone, 'claim')} to be done`, falseDones > 0 && 'failed')}
    ${tile('Defects caught', defects, ratesText(figures))}
    ${tile('Time', formatDuration(activeMs), `${formatDuration(agentMs)} of it the agent’s`)}
    ${tile('Cost', costText(summary), `for ${count(rounds.length, 'round')}`)}
    ${tile('Seal', seal, sealMeanings[seal], seal !== 'enforced' && 'waiting')}
  </dl>`
}

function findingsSection(model: ReportModel): HtmlContent {
  const all = allFindings(model)
  if (all.length === 0) return false
  return section('findings', 'Browser QA and the test audit', `${weightTally(all)}.`, findingList(all, model.folder))
}

function sourcesSection({ figures }: ReportModel): HtmlContent {
  const rows = figures.sources.map(
    ({ source, checks, defects }) =>
      html`<tr><th scope="row">${sourceNames[source]}</th><td>${source === 'unknown' ? '' : checks}</td><td>${defects}</td></tr>`,
  )
  const table = html`<div class="card"><table class="figures">
    <thead><tr><th scope="col">Source</th><th scope="col">Checks</th><th scope="col">Defects caught</th></tr></thead>
    <tbody>${rows}</tbody>
  </table></div>`
  return rows.length > 0 && section('sources', 'Where the checks came from', false, table)
}

function nextSection({ summary }: ReportModel): HtmlContent {
  const lines = nextCommands(summary, plainStyle)
  if (lines.length === 0) return false
  return section('next', 'What to do next', false, html`<div class="card next">${block(lines.join('\n'))}</div>`)
}

const isRepaired = ({ status, rounds }: StepReport) => status === 'verified' && rounds > 1
const squareClass = (step: StepReport) => `square ${step.status}${isRepaired(step) ? ' repaired' : ''}`

/** One square a step, for a run that is too long to take in row by row. The rows themselves serve the keyboard. */
function statusSquares({ steps }: ReportModel): HtmlContent {
  if (steps.length <= 8) return false
  const squares = steps.map(
    (step) =>
      html`<a class="${squareClass(step)}" href="#step-${step.index}" tabindex="-1" title="Step ${step.id}: ${statusWithReason(step)}"></a>`,
  )
  const legend = listGroups(steps, squareClass).map(({ 0: step, length }) => {
    const name = isRepaired(step) ? 'verified after repair' : statusNames[step.status].toLowerCase()
    return html`<span><i class="${squareClass(step)}"></i>${length} ${name}</span>`
  })
  return html`<div class="strip" aria-hidden="true">${squares}</div><p class="legend bare">${legend}</p>`
}

const mostCards = 5

/** What stands in the way, before anything that went well. */
function needsSection(model: ReportModel): HtmlContent {
  const { steps } = model
  const stopped = steps.filter(({ status }) => status === 'failed' || status === 'waiting')
  const cards = stopped.slice(0, mostCards).map((step) => stoppedStepCard(step, model))
  const more =
    stopped.length > mostCards && html`<p class="quiet">and ${stopped.length - mostCards} more, in the chain below</p>`
  const onCards = steps.map(suspectCheckText)
  const notes = cautions(steps).flatMap((line) => (onCards.includes(line) ? [] : html`<li>${prose(line)}</li>`))
  if (cards.length + notes.length === 0) return false
  const body = html`<div class="needs">${cards}${more}${notes.length > 0 && html`<ul class="cautions">${notes}</ul>`}</div>`
  return section('needs', cards.length > 0 ? 'What needs you' : 'Worth knowing', false, body)
}

function stoppedStepCard(step: StepReport, { steps, summary }: ReportModel): Html {
  const { id, index, status, failures, needsApproval, tasks } = step
  const blocked = steps.flatMap((other) => (other.blockedBy === id ? other.id : []))
  const blocks = blocked.length > 0 && `, and blocks ${blocked.length === 1 ? 'step' : 'steps'} ${someOf(blocked, 4)}`
  const isFailed = status === 'failed'
  const edits = needsApproval && describeApproval({ ...needsApproval, failures })
  const lines = isFailed ? [suspectCheckText(step)?.replace(`Step ${id}: `, '')] : [edits, ...tasks]
  const verbs = [!summary.attended && 'open', !isFailed && 'approve'].filter(
    (verb) => verb && !summary.running && !summary.voided,
  )
  return html`<div class="need ${status}">
    <div><p><a href="#step-${index}">Step ${id} ${isFailed ? 'failed' : 'waits for you'}</a>${blocks}</p>
    <p>${verbs.map((verb) => html`<code>tieoff ${verb} ${quote([id])}</code> `)}</p></div>
    ${isFailed && failureList(failures, 1)}
    ${lines.map((line) => line && html`<p>${prose(line)}</p>`)}
  </div>`
}
