import { clip } from '../../support/index.js'
import { buildGrid, type CheckMark, type GridRow, hasFailedCheck } from '../model/grid.js'
import { groupAdjacent } from '../model/group-adjacent.js'
import type { ReportModel } from '../model/report-model.js'
import type { StepTurn } from '../model/turns.js'
import { ownerName } from '../model/wording.js'
import { disclosure, type Html, type HtmlContent, html, scroller } from './markup.js'
import { partPlaceholder } from './parts.js'
import type { RunPage } from './step-choices.js'

const meanings: Record<CheckMark, string> = {
  passed: 'passed',
  failed: 'failed',
  mended: 'mended',
  flaky: 'excused as flaky',
  edited: 'changed by the agent',
  unrun: 'not run',
}
const signs: Partial<Record<CheckMark, string>> = { failed: '✕', mended: '✓', flaky: '~', edited: '±' }

export function gridView({ model, controls }: RunPage): HtmlContent {
  const gradings = model.turns.filter(({ graded }) => graded).length
  const body = gradings > 0 && !model.summary.voided && (controls ? partPlaceholder('grid', gradings) : gridBody(model))
  const title = hasFailedCheck(model) ? 'Where checks broke and were mended' : 'The checks, step by step'
  return body && disclosure(title, body)
}

export function gridBody(model: ReportModel): Html | undefined {
  const { columns, rows } = buildGrid(model)
  if (rows.length === 0 || model.summary.voided) return undefined
  const heads = groupAdjacent(columns, (column) => (column.length > 1 ? column : column[0]?.step)).map((run) => {
    const [first, last] = [run[0]?.[0]?.step ?? '', run[0]?.at(-1)?.step]
    const label = first === last ? clip(first, 4 * run.length) : '…'
    return html`<th scope="col" colspan="${run.length}" title="${first === last ? `Step ${first}` : `Steps ${first} to ${last}`}">${label}</th>`
  })
  const used = new Set(rows.flatMap(({ marks }) => marks))
  const legend = (Object.keys(meanings) as CheckMark[])
    .filter((mark) => used.has(mark) && mark !== 'unrun')
    .map((mark) => html`<span><i class="sign ${mark}" aria-hidden="true">${signs[mark]}</i>${meanings[mark]}</span>`)
  const table = html`<table class="grid" style="--columns:${columns.length}">
    <colgroup><col class="names"><col class="grading" span="${columns.length}"></colgroup>
    <thead>
      <tr><th scope="row">Step</th>${heads}</tr>
      <tr class="rounds"><th scope="row">Round</th>${columns.map((column) => html`<th scope="col">${roundLabel(column)}</th>`)}</tr>
    </thead>
    <tbody>${rows.map((row) => rowView(row, columns))}</tbody>
  </table>`
  const lead = `Each column is one grading, in which the earlier checks run again.${columns.some(({ length }) => length > 1) ? ' ×5 stands for five in which everything passed. Scroll sideways for later steps.' : ''}`
  const body = html`<div class="card">${scroller('Checks against steps', table)}<p class="legend">${legend}</p></div>`
  return html`<p class="lead">${lead}</p>${body}`
}

function roundLabel([turn, ...more]: StepTurn[]): HtmlContent {
  if (more.length > 0) return `×${more.length + 1}`
  const [title, sign] = turn?.by === 'person' ? ['A person’s edits', '✎'] : ['Graded again', '↻']
  return turn?.round?.number ?? html`<abbr title="${title}">${sign}</abbr>`
}

function rowView({ name, others, owner, marks }: GridRow, columns: StepTurn[][]): Html {
  const cells = marks.map((mark, column) => ({ mark, turn: columns[column]?.[0] }))
  const views = groupAdjacent(cells, (cell) => (signs[cell.mark] ? cell : cell.mark)).map(({ 0: cell, length }) => {
    const { mark = 'unrun', turn } = cell ?? {}
    if (!signs[mark])
      return html`<td class="${mark}" colspan="${length}"><span class="unseen">${meanings[mark]}</span></td>`
    const label = `${meanings[mark]} in step ${turn?.step}${turn?.round ? `, round ${turn.round.number}` : ''}`
    return html`<td><a class="sign ${mark}" href="#turn-${turn?.index}" title="${label}" aria-label="${label}">${signs[mark]}</a></td>`
  })
  // A test's title says more than its file, and there may be room for only one.
  const [, file, title = name] = /^(.+?)(?:::| > )(.+)$/s.exec(name) ?? []
  const place = [others > 0 && `and ${others} alike`, owner && ownerName(owner), file].filter(Boolean).join(' · ')
  return html`<tr><th scope="row" title="${clip(name, 500)}"><span>${clip(title, 200)}</span><small>${clip(place, 200)}</small></th>${views}</tr>`
}
