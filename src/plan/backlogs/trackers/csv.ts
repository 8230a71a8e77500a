import { CsvError, parse } from 'csv-parse/sync'
import { someOf } from '../../../support/index.js'
import { type Backlog, BacklogError } from '../backlog.js'
import { fieldNames, hasProse, isKnownKey, keyOf, keysOf, recordOf, type TrackerRecord, trackerOf } from './fields.js'
import { backlogOfList } from './to-backlog.js'

interface CsvRow {
  cells: string[]
  line: number
  lastLine: number
}

/** A row that has neither a title nor a description is no header, whatever else it has. */
function countKnownColumns({ cells }: CsvRow): number {
  const keys = cells.map(keyOf)
  const known = fieldNames.filter((field) => keysOf(field).some((key) => keys.includes(key)))
  return known.includes('title') || known.includes('body') ? known.length : 0
}

const filledCells = ({ cells }: CsvRow) => cells.filter((cell) => cell.trim())

/** A ticket may hold a header's words, such as "Task" and "Done". Unlike a header, it has a row as wide as itself above it. */
function mayBeHeader(row: CsvRow, at: number, rows: CsvRow[]): boolean {
  const cells = filledCells(row)
  const isWidest = rows.slice(0, at).every((above) => filledCells(above).length < cells.length)
  return isWidest || cells.every((cell) => isKnownKey(keyOf(cell)))
}

/** Reads a sheet with commas, semicolons, tabs or pipes, whose header may stand under a title. */
export function readCsv(text: string): Backlog {
  const headerCandidates = [',', ';', '\t', '|'].flatMap((delimiter) =>
    parseRows(text, delimiter, true)
      .slice(0, 20)
      .filter(mayBeHeader)
      .map((header) => ({ delimiter, header, known: countKnownColumns(header) })),
  )
  const [best] = headerCandidates.filter(({ known }) => known > 0).sort((a, b) => b.known - a.known)
  if (!best)
    throw new BacklogError(
      'No column says what to do. Start the sheet with a header row, with "Title" or "Description" in it.',
    )
  const { header, delimiter } = best
  const allRows = parseRows(text, delimiter, false)
  const passages = allRows
    .filter(({ line }) => line < header.line)
    .map((row) => ({ text: filledCells(row).join(`${delimiter} `), line: row.line }))
    .filter((passage) => !/^(sep=|$)/i.test(passage.text))
  const rows = allRows.filter(
    ({ line, cells }) =>
      line > header.line && cells.some((cell) => cell.trim()) && String(cells) !== String(header.cells),
  )
  const records = rows.map((row) => readRow(row, header))
  nestByTitleColumn(records)
  const backlog = backlogOfList(records, 'a sheet of tickets')
  const unread = unreadColumns(header, records)
  if (unread.length > 0) backlog.warnings?.push(`These columns are not read: ${someOf(unread, 20)}.`)
  return { ...backlog, passages: [...passages, ...(backlog.passages ?? [])] }
}

function parseRows(text: string, delimiter: string, ignoresErrors: boolean): CsvRow[] {
  const rows: CsvRow[] = []
  let line = 1
  try {
    parse(text, {
      delimiter,
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      on_record: (cells, { lines }) => {
        rows.push({ cells, line, lastLine: lines })
        line = lines + 1
        return null
      },
    })
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    if (!ignoresErrors)
      throw new BacklogError('A quote in this row is not closed. Write a quote inside a cell as "".', line)
  }
  return rows
}

function readRow({ cells, line, lastLine }: CsvRow, header: CsvRow): TrackerRecord {
  if (cells.slice(header.cells.length).some((cell) => cell.trim()))
    throw new BacklogError(
      'This row has more cells than the header. Put quotes around a cell that holds the separator.',
      line,
    )
  // Exports put an apostrophe before text that a spreadsheet would take for a formula.
  const textAt = (index: number) => cells[index]?.replace(/^'(?=[-+=@>])/, '') ?? ''
  return { ...recordOf(header.cells.map((name, index) => [name, textAt(index)])), line, lastLine }
}

/** Azure DevOps shows a tree by putting each title in the column of its depth, from "Title 1" on. */
function nestByTitleColumn(records: TrackerRecord[]): void {
  const above: TrackerRecord[] = []
  for (const record of records) {
    const depth = [1, 2, 3, 4, 5].findLastIndex((level) => record.values.get(`title${level}`)?.[0])
    if (depth < 0) continue
    above.length = depth
    record.parent = above.findLast(Boolean)
    above.push(record)
  }
}

/** A tracker exports dozens of columns, and of those only the ones with prose are a loss. */
function unreadColumns(header: CsvRow, records: TrackerRecord[]): string[] {
  const unread = [...new Set(header.cells)].filter((name) => name.trim() && !isKnownKey(keyOf(name)))
  return trackerOf(records) ? unread.filter((name) => hasProse(records, name)) : unread
}
