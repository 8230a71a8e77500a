import { sum } from 'd3-array'
import type { BenchResults } from '../../measures/index.js'
import { clip, count, oneLine } from '../../support/index.js'
import { table, text, within } from '../markdown/markup.js'
import type { TextStyle } from '../text/style.js'
import { wholeLines } from '../text/wrap.js'
import { describeExtent, figureText } from './format.js'
import { benchHeadline, forReaders } from './ranking.js'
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

const mostRows = 40

/** A benchmark's results for a terminal. */
export function benchText(measured: BenchResults, style: TextStyle): string {
  const results = forReaders(measured)
  const { main, rest } = splitComparisons(results)
  const comparisons = results.comparisons.length > 12 ? main : results.comparisons
  const leftOut =
    comparisons === main && rest.length > 0 ? [`The other formats have ${count(rest.length, 'more pair')}.`] : []
  const tables = mainTables({ ...results, comparisons }).map((each) => tableLines(each, style))
  const closing = [
    benchHeadline(results),
    describeExtent(results),
    ...leftOut,
    ...results.notes.map((note) => style.colors.yellow(oneLine(note))),
  ]
  return [...tables, closing].map((lines) => lines.join('\n')).join('\n\n')
}

export function benchMarkdown(measured: BenchResults): string {
  const results = forReaders(measured)
  const lead = [
    '# Benchmark',
    text(`${benchHeadline(results)} ${describeExtent(results)}`),
    results.notes.map((note) => `- **${text(note)}**`).join('\n'),
  ]
  const tables = [...mainTables(results), ...furtherTables(results)].map((each) => {
    const rows = textRows(each, 100).map(([name = '', ...cells]) => [
      text(name),
      ...cells.map((cell) => cell.replace(/[<>]/g, '\\$&')),
    ])
    return `## ${each.title}\n\n${each.lead}\n\n${table(each.headers, rows)}`
  })
  return within(lead, tables, 'table')
}

function mainTables(results: BenchResults): ResultsTable[] {
  const builders = [rankingTable, rewardTable, comparisonTable, foundationTable, costTable]
  return builders.map((build) => build(results)).filter(({ rows }) => rows.length > 0)
}

function textRows({ rows }: ResultsTable, most: number): string[][] {
  const shown = rows
    .slice(0, most)
    .map(({ name, aside, cells }) => [aside ? `${name} (${aside})` : name, ...cells.map(figureText)])
  return rows.length > most ? [...shown, [`and ${rows.length - most} more`]] : shown
}

/** Where a row is too wide for the terminal, its name gets a line of its own. */
function tableLines(each: ResultsTable, style: TextStyle): string[] {
  const { colors, width } = style
  const rows = [each.headers, ...textRows(each, mostRows)]
  const widths = each.headers.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)))
  const isWide = sum(widths, (each) => each + 2) > width
  const [head = '', ...body] = rows.map(([name = '', ...cells], index) => {
    const figures = cells.map((cell, column) => cell.padEnd(widths[column + 1] ?? 0)).join('  ')
    if (!isWide) return `  ${name.padEnd(widths[0] ?? 0)}  ${figures}`.trimEnd()
    return `${index === 0 ? '' : `  ${clip(name, 2 * width)}\n`}    ${figures}`.trimEnd()
  })
  return [
    colors.bold(each.title),
    ...wholeLines(each.lead, '  ', style).map((line) => colors.dim(line)),
    colors.dim(head),
    ...body,
  ]
}
