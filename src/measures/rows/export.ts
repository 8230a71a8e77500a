import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { blankRow, type StepRow } from './row.js'

/** Writes `steps.csv` and `steps.jsonl` into a benchmark's folder, and returns their paths. */
export function exportRows(folder: string, rows: StepRow[]): string[] {
  const files = { 'steps.csv': toCsv, 'steps.jsonl': toJsonLines }
  return Object.entries(files).map(([name, format]) => {
    const path = join(folder, name)
    writeFileSync(`${path}.new`, format(rows))
    renameSync(`${path}.new`, path)
    return path
  })
}

function toJsonLines(rows: StepRow[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('')
}

/** With a byte order mark, without which Excel does not read UTF-8. An unknown value is an empty cell. */
function toCsv(rows: StepRow[]): string {
  const columns = Object.keys(blankRow()) as (keyof StepRow)[]
  const lines = rows.map((row) => columns.map((column) => toCsvCell(row[column])).join(','))
  return `\uFEFF${[columns.join(','), ...lines].join('\r\n')}\r\n`
}

function toCsvCell(value: StepRow[keyof StepRow]): string {
  if (typeof value !== 'string') return String(value ?? '')
  // A spreadsheet would run such text as a formula, quoted or not.
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}
