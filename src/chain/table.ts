import { count } from '../support/text.js'
import { type Cells, isDelimiter, type Shape, splitRow } from './cells.js'
import { type Column, type Header, headerOf, readHeader } from './columns.js'
import type { Line } from './outline.js'
import type { Reporter } from './problems.js'
import { bareWords, tidy } from './typed-text.js'

export interface Table {
  line: number
  lastLine: number
  within: Line['within']
  header: Header
  shape: Shape
  rows: (Cells & { line: number })[]
}

/** A row of the plan, as Markdown source. A column that the table lacks is an empty cell. */
export interface Row extends Record<Column, string> {
  line: number
  /** Reports too many or too few cells, which matter only if the row is a step. */
  reportShape(report: Reporter): void
}

const isBlank = (line: Line) => /^[> ]*$/.test(tidy(line.text))

/** Every table in the file, whatever it is about. */
export function findTables(lines: Line[]): Table[] {
  const tables: Table[] = []
  for (let index = 0; index < lines.length; index++) {
    const table = startTable(lines, index)
    if (!table) continue
    addRows(table, lines)
    tables.push(table)
    index = table.lastLine - 1
  }
  return tables
}

function startTable(lines: Line[], index: number): Table | undefined {
  const line = lines[index]
  const row = line && !isDelimiter(line.text) ? splitRow(line.text) : undefined
  if (!line || !row) return undefined
  const header = readHeader(row.cells)
  const next = lines.slice(index + 1, index + 3).find((below) => !isBlank(below))?.text ?? ''
  const underlined = isDelimiter(next) && (/[-=─]{2}|:/.test(tidy(next)) || !row.cells.some(isNumber))
  const bare = header.likeness > 1 && (row.opens || header.allKnown || splitRow(next) !== undefined)
  if (!underlined && !bare) return undefined
  const shape = { width: row.cells.length, opens: row.opens, closes: row.closes }
  return { line: line.number, lastLine: line.number, within: line.within, header, shape, rows: [] }
}

/** Reads on past blank lines and comments, which end a table for Markdown but not for its author. */
function addRows(table: Table, lines: Line[]): void {
  let broken = false
  for (const line of lines.slice(table.line)) {
    if (isBlank(line) || (line.within === 'comment' && table.within !== 'comment')) {
      broken = true
      continue
    }
    if (table.within === 'comment' && line.within !== 'comment') return
    if (!isDelimiter(line.text)) {
      const row = splitRow(line.text, table.shape)
      if (!row || (broken && !resumes(table, row, lines, line))) return
      if (!repeatsHeader(table, row)) table.rows.push({ ...row, line: line.number })
    }
    table.lastLine = line.number
    broken = false
  }
}

function resumes(table: Table, row: Cells, lines: Line[], line: Line): boolean {
  const numbered = isNumbered(table, row)
  if (!numbered && startTable(lines, line.number - 1)) return false
  return numbered || row.opens || (!table.shape.opens && row.cells.length === table.shape.width)
}

function repeatsHeader(table: Table, row: Cells): boolean {
  const { allKnown, positions } = readHeader(row.cells)
  const same = JSON.stringify(positions) === JSON.stringify(table.header.positions)
  return allKnown && same && Object.keys(positions).length > 1
}

const isNumber = (cell: string) => /^(step ?)?#?\d+[a-z]?[.)]?$/i.test(bareWords(cell))

function isNumbered(table: Table, row: Cells): boolean {
  return isNumber(row.cells[table.header.positions.id ?? -1] ?? '')
}

/** Whether a line that is outside every table has the look of one of this table's rows. */
export function looksLikeRow(table: Table, line: Line): boolean {
  const row = line.within === 'text' && !isDelimiter(line.text) ? splitRow(line.text, table.shape) : undefined
  if (!row || row.cells.every((cell) => !tidy(cell))) return false
  return isNumbered(table, row) || (row.opens && row.cells.length === table.shape.width)
}

export function readRows(table: Table): Row[] {
  const filled = table.rows.filter(({ cells }) => cells.some((cell) => !/^-*$/.test(tidy(cell))))
  return filled.map((row) => {
    const cell = (column: Column) => row.cells[table.header.positions[column] ?? -1] ?? ''
    return {
      line: row.line,
      id: cell('id'),
      request: cell('request'),
      buildsOn: cell('buildsOn'),
      foundation: cell('foundation'),
      check: cell('check'),
      replaces: cell('replaces'),
      reportShape: (report) => reportShape(row, table, report),
    }
  })
}

function reportShape({ cells, closes }: Cells, { header, shape }: Table, report: Reporter): void {
  const sizes = `This row has ${count(cells.length, 'cell')} and the header has ${shape.width}`
  const extra = cells.slice(shape.width).filter(tidy)
  const columns = Object.keys(header.positions) as Column[]
  const lacking = columns.filter((column) => (header.positions[column] ?? 0) >= cells.length)
  const pipes = 'Write a pipe that belongs to the text as \\|'
  if (extra.length > 0) report.error(`${sizes}, so "${extra.join(' | ')}" is in no column. ${pipes}.`)
  else if (cells.length > shape.width) report.warn(`${sizes}. ${pipes}, or remove the empty cell.`)
  else if (lacking.length > 0 && shape.closes && !closes) {
    report.error(`${sizes}, and it stops without a pipe. Keep a row on one line, with <br> for a line break.`)
  } else if (lacking.length > 0) {
    report.warn(`${sizes}, so ${lacking.map(headerOf).join(' and ')} is read as empty. Add the missing pipe.`)
  }
}
