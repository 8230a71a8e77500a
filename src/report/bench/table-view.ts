import { nice } from 'd3-array'
import type { Estimate } from '../../measures/index.js'
import { type Html, type HtmlContent, html, scroller } from '../html/markup.js'
import type { Figure } from './format.js'
import type { ResultsTable } from './tables.js'

export type Domain = [number, number]

/** Where an amount lies in a domain, from 0 to 100. */
export function percentAlong([from, to]: Domain, amount: number): number {
  return Number((Math.min(Math.max((amount - from) / (to - from), 0), 1) * 100).toFixed(2))
}

/** A domain with round ends that holds zero and every interval. */
export function niceDomain(estimates: (Estimate | null | undefined)[]): Domain {
  const amounts = estimates.flatMap((each) => (each ? [each.value, each.low ?? 0, each.high ?? 0] : []))
  const [from, to] = [Math.min(0, ...amounts), Math.max(0, ...amounts)]
  return from === to ? [0, 1] : nice(from, to, 5)
}

export interface Drawing {
  /** The headers of the columns that get a bar. */
  columns: string[]
  /** `shares` are bars from zero. `differences` are dots, set apart where their interval excludes zero. */
  as: 'shares' | 'differences'
  domain?: Domain
  isNumbered?: boolean
}

/** A table of figures. Drawn columns share one scale, so that their bars can be compared. */
export function tableView({ title, headers, rows }: ResultsTable, drawing?: Drawing): Html {
  const isDrawn = (column: number) => drawing?.columns.includes(headers[column + 1] ?? '') === true
  const drawn = rows.flatMap(({ cells }) => cells.filter((_, column) => isDrawn(column)))
  const domain = drawing?.domain ?? niceDomain(drawn.map((cell) => cell?.estimate))
  const body = rows.map(({ name, aside, rank, cells }) => {
    const views = cells.map((cell, column) =>
      isDrawn(column)
        ? html`<td class="drawn"><div>${figureView(cell)}${cell?.estimate && bar(cell.estimate, domain, drawing?.as)}</div></td>`
        : html`<td>${figureView(cell)}</td>`,
    )
    const number = drawing?.isNumbered && html`<span class="rank">${rank}</span>`
    return html`<tr><th scope="row"><div>${number}<span>${name}${aside && html` <small>${aside}</small>`}</span></div></th>${views}</tr>`
  })
  const heads = headers.map(
    (header, column) => html`<th scope="col" class="${isDrawn(column - 1) && 'drawn'}">${header}</th>`,
  )
  const table = html`<table class="figures drawn-${drawing?.columns.length ?? 0}"><thead><tr>${heads}</tr></thead><tbody>${body}</tbody></table>`
  return html`<div class="card"><p class="more-columns" hidden></p>${scroller(title, table)}</div>`
}

function figureView(figure: Figure | undefined): Html {
  if (!figure) return html`<span class="value quiet">–</span>`
  return html`<span class="value">${figure.value}${figure.interval && html` <small>${figure.interval}</small>`}</span>`
}

function bar({ value, low, high }: Estimate, domain: Domain, as: Drawing['as'] | undefined): Html {
  const at = (amount: number) => percentAlong(domain, amount)
  const whisker: HtmlContent =
    low !== null && high !== null && html`<i class="whisker" style="left:${at(low)}%;right:${100 - at(high)}%"></i>`
  if (as === 'shares')
    return html`<span class="track"><i class="fill" style="width:${at(value)}%"></i>${whisker}</span>`
  const isClear = low !== null && high !== null && (low > 0 || high < 0)
  return html`<span class="axis${isClear && ' clear'}"><i class="zero" style="left:${at(0)}%"></i>${whisker}<i class="dot" style="left:${at(value)}%"></i></span>`
}
