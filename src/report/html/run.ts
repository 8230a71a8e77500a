import { count, formatDuration, oneLine } from '../../support/index.js'
import { branchLines } from '../model/cautions.js'
import { RunCommands } from '../model/commands.js'
import type { TurnEvidence } from '../model/evidence.js'
import { agentMs, roundCount } from '../model/figures.js'
import { weightTally } from '../model/findings.js'
import { allFindings, type ReportModel } from '../model/report-model.js'
import { costText, examinerShare, outcomeLabel, ratesText, sealMeaning, sourceNames } from '../model/wording.js'
import { activityPanel } from './activity.js'
import { chain } from './chain.js'
import type { Controls } from './controls.js'
import { findingList } from './findings.js'
import { gridView } from './grid.js'
import { runHeader } from './header.js'
import { disclosure, type Html, type HtmlContent, html, page, section, tile } from './markup.js'
import { needCards, needsSection, notesSection } from './needs.js'

const assets = ['run.css', 'needs.css', 'grid.css', 'activity.css', 'diff.css', 'keys.css']

/** The live page if there are controls, and otherwise the saved report. That needs the data of its changes. */
export function runHtml(model: ReportModel, evidence: TurnEvidence[], controls?: Controls, changeData?: Html): string {
  const { summary } = model
  const title = `${oneLine(summary.title)}: ${outcomeLabel(summary).name.toLowerCase()}`
  return runPage(title, html`${runBody(model, evidence, controls)}${changeData}`, Boolean(controls))
}

/** A body with the styles and scripts of a run's page. */
export function runPage(title: string, body: Html, isServed: boolean): string {
  const scripts = isServed ? ['diff', 'comments', 'review'] : ['diff']
  return page({ title, assets: isServed ? [...assets, 'review.css'] : assets, scripts, isServed, body })
}

/** The inside of the page's `<main>`. */
export function runBody(model: ReportModel, evidence: TurnEvidence[], controls?: Controls): Html {
  const shown = { model, commands: new RunCommands(model.summary, true), controls }
  const cards = needCards(shown)
  const branches = model.within ? '' : branchLines(model.summary).join(' ')
  return html`
    ${runHeader(shown, cards.filter(({ isDecided }) => !isDecided).length)}
    ${controls?.notice}
    ${activityPanel(model)}
    ${needsSection(cards)}
    ${!model.within && notesSection(shown)}
    ${section('chain', 'Steps', branches, chain(shown, evidence))}
    ${findingsSection(model)}
    ${section('figures', 'Figures', false, [tiles(model), gridView(shown), sourcesTable(model)])}`
}

function tiles({ summary, figures, turns }: ReportModel): Html {
  const { falseDones, claimedDone, defects, activeMs } = figures
  const seal = summary.isolation
  return html`<dl class="tiles">
    ${tile('False “done”s', falseDones, `of ${count(claimedDone, 'claim')} to be done`, falseDones > 0 && 'failed')}
    ${tile('Defects caught', defects, ratesText(figures))}
    ${tile('Time', formatDuration(activeMs), `${formatDuration(agentMs(turns))} of it the agent’s`)}
    ${tile('Cost', costText(summary), `for ${count(roundCount(summary), 'round')}${examinerShare(summary)}`)}
    ${tile('Seal', seal, sealMeaning(summary), seal !== 'enforced' && 'waiting')}
  </dl>`
}

function findingsSection(model: ReportModel): HtmlContent {
  const all = allFindings(model)
  if (all.length === 0) return false
  return section('findings', 'Browser QA and the test audit', `${weightTally(all)}.`, findingList(all, model.folder))
}

function sourcesTable({ figures }: ReportModel): HtmlContent {
  const rows = figures.sources.map(
    ({ source, checks, defects }) =>
      html`<tr><th scope="row">${sourceNames[source]}</th><td>${source === 'unknown' ? '' : checks}</td><td>${defects}</td></tr>`,
  )
  const table = html`<div class="card"><table class="figures">
    <thead><tr><th scope="col">Source</th><th scope="col">Checks</th><th scope="col">Defects caught</th></tr></thead>
    <tbody>${rows}</tbody>
  </table></div>`
  return rows.length > 0 && disclosure('Where the checks came from', table)
}
