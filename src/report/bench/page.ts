import { basename } from 'node:path'
import type { BenchResults } from '../../measures/index.js'
import { count } from '../../support/index.js'
import { disclosure, type HtmlContent, html, page, section } from '../html/markup.js'
import { attemptBrowser } from './attempt-browser.js'
import { costChart, survivalCharts } from './charts.js'
import { describeExtent } from './format.js'
import { benchHeadline, forReaders } from './ranking.js'
import type { BenchReport } from './read.js'
import { type Drawing, tableView } from './table-view.js'
import {
  comparisonTable,
  costTable,
  foundationTable,
  furtherTables,
  type ResultsTable,
  rankingTable,
  rewardTable,
  splitComparisons,
} from './tables.js'

export function benchHtml(bench: BenchReport): string {
  const results = forReaders(bench.results)
  const ifIntervals = (text: string) => (results.groups.some(({ clean }) => typeof clean?.low === 'number') ? text : '')
  const title = `Benchmark: ${basename(bench.folder)}`
  const isScripted = results.groups.some(({ scripted }) => scripted)
  const foundation = foundationTable(results)
  const [survival, cost] = [survivalCharts(results.groups), costChart(results.groups)]
  const further = [costTable(results), ...furtherTables(results)]
    .filter(({ rows }) => rows.length > 0)
    .map((table) => disclosure(html`<b>${table.title}.</b> ${table.lead}`, tableView(table)))
  const body = html`
    <header>
      <p class="eyebrow">tieoff benchmark · ${describeExtent(results)}</p>
      <div class="title"><h1>${basename(bench.folder)}</h1>${isScripted && html`<span class="pill large waiting">Scripted</span>`}</div>
      <p class="headline">${benchHeadline(results)}</p>
      ${results.notes.length > 0 && html`<ul class="notice waiting">${results.notes.map((note) => html`<li>${note}</li>`)}</ul>`}
    </header>
    ${tableSection('ranking', rankingTable(results), { columns: ['Completion'], as: 'shares', domain: [0, 1], isNumbered: true })}
    ${tableSection('rewards', rewardTable(results), { columns: ['Solve rate'], as: 'shares', domain: [0, 1] })}
    ${survival && section('survival', 'Survival along the chain', `The share of attempts in which every step so far has passed, if need be after a repair.${ifIntervals(' A panel with up to three lines shows their 95% intervals.')}`, survival)}
    ${differences(results)}
    ${tableSection('foundations', foundation, { columns: foundation.headers.slice(1), as: 'shares' })}
    ${cost && section('cost', 'Cost against completion', `Up and to the left is better. The numbers are those of the ranking.${ifIntervals(' Lines are 95% intervals.')}`, cost)}
    ${further.length > 0 && section('further', 'Further measures', false, further)}
    ${section('attempts', 'Attempts', 'One square a step. Open an attempt for what the agent said and the checks found.', attemptBrowser({ ...bench, results }))}`
  return page({ title, assets: ['bench.css', 'bench.js'], body })
}

function tableSection(id: string, table: ResultsTable, drawing: Drawing, more?: HtmlContent): HtmlContent {
  return table.rows.length > 0 && section(id, table.title, table.lead, [tableView(table, drawing), more])
}

function differences(results: BenchResults): HtmlContent {
  const { main, rest } = splitComparisons(results)
  const drawing: Drawing = { columns: ['Completion', 'Ever regressed'], as: 'differences' }
  const table = comparisonTable({ comparisons: main })
  const hasIntervals = table.rows.some(({ cells }) => cells.some((cell) => cell?.interval))
  const lead = hasIntervals ? `${table.lead} A coloured dot's interval excludes zero.` : table.lead
  const others = { ...comparisonTable({ comparisons: rest }), title: 'Other pairs' }
  const more = rest.length > 0 && disclosure(count(rest.length, 'other pair'), tableView(others, drawing))
  return tableSection('differences', { ...table, lead }, drawing, more)
}
