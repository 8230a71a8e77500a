import { basename } from 'node:path'
import { count, formatDuration, oneLine } from '../../support/index.js'
import type { TurnEvidence } from '../model/evidence.js'
import { weightTally } from '../model/findings.js'
import { allFindings, type ReportModel } from '../model/report-model.js'
import {
  agentLabel,
  costText,
  outcomeLabel,
  ratesText,
  runHeadline,
  sealMeanings,
  sourceNames,
} from '../model/wording.js'
import { plainStyle } from '../text/style.js'
import { nextCommands } from '../text/summary.js'
import { chain } from './chain.js'
import { findingList } from './findings.js'
import { gridSection } from './grid.js'
import { block, type Html, type HtmlContent, html, prose, section, tile } from './markup.js'
import { needsSection } from './needs-attention.js'
import { page } from './page.js'
import { statusSquares } from './status-squares.js'

export function runHtml(model: ReportModel, evidence: TurnEvidence[]): string {
  const { summary } = model
  const body = html`
    ${heading(model)}
    ${tiles(model)}
    ${!model.within && needsSection(model)}
    ${section('chain', 'The chain', 'Open a step for its rounds, with their feedback, diffs and transcripts.', chain(model, evidence))}
    ${gridSection(model)}
    ${findings(model)}
    ${!model.within && nextSection(model)}
    ${sources(model)}`
  return page({
    title: `${oneLine(summary.title)}: ${outcomeLabel(summary).name.toLowerCase()}`,
    assets: ['run.css'],
    body,
  })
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

function findings(model: ReportModel): HtmlContent {
  const all = allFindings(model)
  return (
    all.length > 0 &&
    section('findings', 'Browser QA and the test audit', `${weightTally(all)}.`, findingList(all, model.folder))
  )
}

function sources({ figures }: ReportModel): HtmlContent {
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
  return (
    lines.length > 0 &&
    section('next', 'What to do next', false, html`<div class="card next">${block(lines.join('\n'))}</div>`)
  )
}
