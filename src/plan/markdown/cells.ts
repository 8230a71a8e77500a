import { type MaskedText, maskCode } from './code-spans.js'
import { normaliseTyped } from './typed-text.js'

/** How a table's header is written. That decides how to read a row that could be read in several ways. */
export interface TableShape {
  width: number
  opens: boolean
  closes: boolean
}

export interface RowCells {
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
  const atAnyPipe = split(masked, anyPipe, shape)
  if (!shape) return atAnyPipe
  const readings = [split(masked, pipe, shape), atAnyPipe]
  // Stray backticks in two cells look like one code span that holds the pipes between them.
  if (masked.text.includes('`') || /(^|\s)` [^`]*\|[^`]*`/.test(text)) {
    const unmasked = { ...masked, text, source: (part: string) => part }
    readings.push(split(maskCode(text, true), pipe, shape), split(unmasked, pipe, shape))
  }
  return readings.find((reading) => reading?.cells.length === shape.width) ?? atAnyPipe
}

function split(masked: MaskedText, separator: RegExp, shape: TableShape | undefined): RowCells | undefined {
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
