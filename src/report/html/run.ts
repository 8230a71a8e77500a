import { basename } from 'node:path'
import { listGroups } from '../../measures/index.js'
import { count, formatDuration, oneLine } from '../../support/index.js'
import { branchLines } from '../model/cautions.js'
import { RunCommands } from '../model/commands.js'
import type { TurnEvidence } from '../model/evidence.js'
import { weightTally } from '../model/findings.js'
import { allFindings, type ReportModel, type StepReport } from '../model/report-model.js'
import {
  agentLabel,
  costText,
  examinerShare,
  outcomeLabel,
  ratesText,
  runHeadline,
  sealMeanings,
  sourceNames,
  statusNames,
  statusWithReason,
} from '../model/wording.js'
import { nextCommandLines } from '../text/command-lines.js'
import { plainStyle } from '../text/style.js'
import { behaviourSections } from './behaviour.js'
import { chain } from './chain.js'
import type { Controls } from './controls.js'
import { needsSection } from './decisions.js'
import { findingList } from './findings.js'
import { gridSection } from './grid.js'
import { block, type Html, type HtmlContent, html, page, prose, section, tile } from './markup.js'

export function runHtml(model: ReportModel, evidence: TurnEvidence[], controls?: Controls): string {
  const { summary } = model
  const title = `${oneLine(summary.title)}: ${outcomeLabel(summary).name.toLowerCase()}`
  return runPage(title, runBody(model, evidence, controls), Boolean(controls))
}

/** A body with the styles and scripts of a run's page. */
export function runPage(title: string, body: Html, isServed: boolean): string {
  return page({ title, assets: ['run.css'], isServed, body })
}

/** The inside of the page's `<main>`. */
export function runBody(model: ReportModel, evidence: TurnEvidence[], controls?: Controls): Html {
  const commands = new RunCommands(model.summary, true)
  return html`
    ${heading(model, commands)}
    ${controls?.activity}
    ${controls?.jobs}
    ${tiles(model)}
    ${!model.within && needsSection(model, commands)}
    ${section('chain', 'The chain', 'Open a step for its rounds, with their feedback, diffs and transcripts.', chain(model, evidence))}
    ${!model.within && behaviourSections(model, commands)}
    ${gridSection(model)}
    ${findingsSection(model)}
    ${!model.within && nextSection(model, commands)}
    ${sourcesSection(model)}`
}

function heading(model: ReportModel, commands: RunCommands): Html {
  const { summary, at } = model
  const { name, status } = outcomeLabel(summary)
  const time = `${at.slice(0, 16).replace('T', ' ')} UTC`
  return html`<header>
    <p class="eyebrow">tieoff ${model.within ? `attempt ${basename(model.folder)}` : `run ${summary.run}`} · ${agentLabel(model)} · ${time}</p>
    <div class="title"><h1>${prose(summary.title)}</h1><span class="pill large ${status}">${name}</span></div>
    <p class="headline">${runHeadline(model)}</p>
    ${statusSquares(model)}
    ${summary.running && html`<p class="notice pending">This run is still going. The page shows how it stood at ${time}.</p>`}
    ${summary.error && html`<p class="notice error">${prose(commands.inMessage(summary.error))}</p>`}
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
    ${tile('Cost', costText(summary), `for ${count(rounds.length, 'round')}${examinerShare(summary)}`)}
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

function nextSection({ summary }: ReportModel, commands: RunCommands): HtmlContent {
  const lines = [...branchLines(summary), ...nextCommandLines(summary, commands, plainStyle)]
  if (lines.length === 0) return false
  return section('next', 'What to do next', false, html`<div class="card next">${block(lines.join('\n'))}</div>`)
}

const isRepaired = ({ status, repairs }: StepReport) => status === 'verified' && repairs > 0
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
