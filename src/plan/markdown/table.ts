import { count } from '../../support/index.js'
import type { LineReporter } from '../problems.js'
import { type MaskedText, maskCode } from './code-spans.js'
import { headerOf, type PlanColumn, readHeader, type TableHeader } from './columns.js'
import type { MarkdownLine } from './outline.js'
import { bareWords, normaliseTyped } from './typed-text.js'

export interface PlanTable {
  line: number
  lastLine: number
  within: MarkdownLine['within']
  header: TableHeader
  shape: TableShape
  rows: (RowCells & { line: number })[]
}

/** A row of the plan, as Markdown source. A column that the table lacks is an empty cell. */
export interface PlanRow extends Record<PlanColumn, string> {
  line: number
  /** Reports too many or too few cells, which matter only if the row is a step. */
  reportShape(report: LineReporter): void
}

const isBlank = (line: MarkdownLine) => /^[> ]*$/.test(normaliseTyped(line.text))

/** Every table in the file, whatever it is about. */
export function findTables(lines: MarkdownLine[]): PlanTable[] {
  const tables: PlanTable[] = []
  for (let index = 0; index < lines.length; index++) {
    const table = startTable(lines, index)
    if (!table) continue
    addRows(table, lines)
    tables.push(table)
    index = table.lastLine - 1
  }
  return tables
}

function startTable(lines: MarkdownLine[], index: number): PlanTable | undefined {
  const line = lines[index]
  const row = line && !isDelimiter(line.text) ? splitRow(line.text) : undefined
  if (!line || !row) return undefined
  const header = readHeader(row.cells)
  const next = lines.slice(index + 1, index + 3).find((below) => !isBlank(below))?.text ?? ''
  const underlined = isDelimiter(next) && (/[-=─]{2}|:/.test(normaliseTyped(next)) || !row.cells.some(isNumber))
  const bare = header.likeness > 1 && (row.opens || header.allKnown || splitRow(next) !== undefined)
  if (!underlined && !bare) return undefined
  const shape = { width: row.cells.length, opens: row.opens, closes: row.closes }
  return { line: line.number, lastLine: line.number, within: line.within, header, shape, rows: [] }
}

/** Reads on past blank lines and comments, which end a table for Markdown but not for its author. */
function addRows(table: PlanTable, lines: MarkdownLine[]): void {
  let isAfterGap = false
  for (const line of lines.slice(table.line)) {
    if (isBlank(line) || (line.within === 'comment' && table.within !== 'comment')) {
      isAfterGap = true
      continue
    }
    if (table.within === 'comment' && line.within !== 'comment') return
    if (!isDelimiter(line.text)) {
      const row = splitRow(line.text, table.shape)
      if (!row || (isAfterGap && !resumes(table, row, lines, line))) return
      if (!repeatsHeader(table, row)) table.rows.push({ ...row, line: line.number })
    }
    table.lastLine = line.number
    isAfterGap = false
  }
}

function resumes(table: PlanTable, row: RowCells, lines: MarkdownLine[], line: MarkdownLine): boolean {
  const numbered = isNumbered(table, row)
  if (!numbered && startTable(lines, line.number - 1)) return false
  return numbered || row.opens || (!table.shape.opens && row.cells.length === table.shape.width)
}

function repeatsHeader(table: PlanTable, row: RowCells): boolean {
  if (isNumbered(table, row)) return false
  const { allKnown, positions } = readHeader(row.cells)
  const same = JSON.stringify(positions) === JSON.stringify(table.header.positions)
  return allKnown && same && Object.keys(positions).length > 1
}

const isNumber = (cell: string) => /^(step ?)?#?\d+[a-z]?[.)]?$/i.test(bareWords(cell))

function isNumbered(table: PlanTable, row: RowCells): boolean {
  return isNumber(row.cells[table.header.positions.id ?? -1] ?? '')
}

/** Whether a line that is outside every table has the look of one of this table's rows. */
export function looksLikeRow(table: PlanTable, line: MarkdownLine): boolean {
  const row = line.within === 'text' && !isDelimiter(line.text) ? splitRow(line.text, table.shape) : undefined
  if (!row || row.cells.every((cell) => !normaliseTyped(cell))) return false
  return isNumbered(table, row) || (row.opens && row.cells.length === table.shape.width)
}

export function readRows(table: PlanTable): PlanRow[] {
  const filled = table.rows.filter(({ cells }) => cells.some((cell) => !/^-*$/.test(normaliseTyped(cell))))
  return filled.map((row) => {
    const cell = (column: PlanColumn) => row.cells[table.header.positions[column] ?? -1] ?? ''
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

function reportShape({ cells, closes }: RowCells, { header, shape }: PlanTable, report: LineReporter): void {
  const sizes = `This row has ${count(cells.length, 'cell')} and the header has ${shape.width}`
  const extra = cells.slice(shape.width).filter(normaliseTyped)
  const columns = Object.keys(header.positions) as PlanColumn[]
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

/** How a table's header is written. That decides how to read a row that could be read in several ways. */
interface TableShape {
  width: number
  opens: boolean
  closes: boolean
}

interface RowCells {
  cells: string[]
  opens: boolean
  closes: boolean
}

const pipe = /(?<!\\)\|/
const anyPipe = /(?<!\\)[|｜│┃]/

/** Splits a line of a table into its cells' Markdown source, or returns nothing if it has no pipe between cells. */
export function splitRow(line: string, shape?: TableShape): RowCells | undefined {
  const text = line.replace(/^[\s>\u200b-\u200f\u2060]+|(?<=[|｜])[\s\u200b-\u200f\u2060]*(<!--[^>]*-->\s*)?$/g, '')
  const masked = maskCode(text)
  const atAnyPipe = splitCells(masked, anyPipe, shape)
  if (!shape) return atAnyPipe
  const readings = [splitCells(masked, pipe, shape), atAnyPipe]
  // Stray backticks in two cells look like one code span that holds the pipes between them.
  if (masked.text.includes('`') || /(^|\s)` [^`]*\|[^`]*`/.test(text)) {
    const unmasked = { ...masked, text, source: (part: string) => part }
    readings.push(splitCells(maskCode(text, true), pipe, shape), splitCells(unmasked, pipe, shape))
  }
  return readings.find((reading) => reading?.cells.length === shape.width) ?? atAnyPipe
}

function splitCells(masked: MaskedText, separator: RegExp, shape: TableShape | undefined): RowCells | undefined {
  const parts = masked.text.split(separator)
  if (parts.length < 2) return undefined
  // In a table without outer pipes, a pipe at the edge marks an empty cell.
  const complete = shape !== undefined && !shape.opens && !shape.closes && parts.length === shape.width
  const opens = !complete && parts[0] === ''
  const closes = !complete && parts.at(-1) === ''
  const cells = parts.slice(opens ? 1 : 0, closes ? -1 : undefined)
  return { cells: cells.map((cell) => masked.source(cell).replaceAll('\\|', '|').trim()), opens, closes }
}

/** Whether the line is a table's delimiter row, however many cells it counts. */
export function isDelimiter(line: string): boolean {
  const text = normaliseTyped(line).replace(/^[> ]+/, '')
  return /^[-=─:+|│┼├┤ ]+$/.test(text) && /[-=─]/.test(text) && /[|+│┼]/.test(text)
}
