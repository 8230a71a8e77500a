import { CsvError, parse } from 'csv-parse/sync'
import { bareWords, readYesNo, saysNone } from '../markdown/typed-text.js'
import { type Backlog, BacklogError, type BacklogTask, joinParts, labelled, saysFinished } from './backlog.js'

/** Headers, without case, spaces or punctuation. Of several for an id or a status, the earliest here is read. */
const headers = {
  id: ['issuekey', 'key', 'id', '#', 'taskid', 'ticketid', 'issueid', 'number', 'no', 'nr', 'ticket'],
  title: [
    'title',
    'summary',
    'request',
    'task',
    'taskname',
    'cardname',
    'name',
    'story',
    'userstory',
    'feature',
    'item',
    'todo',
  ],
  body: ['description', 'carddescription', 'details', 'body', 'notes'],
  criteria: ['acceptancecriteria', 'customfieldacceptancecriteria', 'acceptance', 'criteria', 'donewhen'],
  needs: [
    'dependson',
    'dependencies',
    'depends',
    'blockedby',
    'blockedbydependencies',
    'buildson',
    'predecessors',
    'requires',
    'inwardissuelinkblocks',
  ],
  status: ['statuscategory', 'status', 'state', 'listname'],
  done: ['done', 'completed', 'completedat', 'complete', 'finished', 'archived', 'canceled'],
}
type Column = keyof typeof headers
const knownHeaders = Object.values(headers).flat()

interface CsvRow {
  cells: string[]
  line: number
}

const openStatus =
  /^(|-|open|new|to ?do|backlog|ready|pending|planned|not started|in[ -]?progress|active|doing|started|blocked|(in )?review|triage|reopened|selected for development)$/i
const keyOf = (cell: string) =>
  bareWords(cell)
    .toLowerCase()
    .replace(/[^\p{L}\d#]/gu, '')
/** A spreadsheet may save the id 2 as 2.0. */
const cleanId = (cell: string) => cell.replace(/^(\d+)[.,]0+$/, '$1')
const positionsOf = ({ cells }: CsvRow, column: Column) =>
  headers[column].flatMap((name) => cells.flatMap((cell, index) => (keyOf(cell) === name ? index : [])))

/** A row that has neither a title nor a description is no header, whatever else it has. */
function countKnownColumns(row: CsvRow): number {
  const known = (Object.keys(headers) as Column[]).filter((column) => positionsOf(row, column).length > 0)
  return known.includes('title') || known.includes('body') ? known.length : 0
}

const filledCells = ({ cells }: CsvRow) => cells.filter((cell) => cell.trim())

/** A ticket may hold a header's words, such as "Task" and "Done". Unlike a header, it has a row as wide as itself above it. */
function mayBeHeader(row: CsvRow, at: number, rows: CsvRow[]): boolean {
  const cells = filledCells(row)
  const isWidest = rows.slice(0, at).every((above) => filledCells(above).length < cells.length)
  return isWidest || cells.every((cell) => knownHeaders.includes(keyOf(cell)))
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
  const warnings = new Set<string>()
  const tasks = rows.flatMap((row) => readRow(row, header, warnings))
  const unread = new Set(header.cells.filter((cell) => cell.trim() && !knownHeaders.includes(keyOf(cell))))
  if (unread.size > 0) warnings.add(`These columns are not read: ${[...unread].join(', ')}.`)
  const isOrdered = positionsOf(header, 'needs').length === 0
  return { format: 'a sheet of tickets', isOrdered, tasks, passages, warnings: [...warnings] }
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
        rows.push({ cells, line })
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

function readRow({ cells, line }: CsvRow, header: CsvRow, warnings: Set<string>): BacklogTask[] {
  if (cells.slice(header.cells.length).some((cell) => cell.trim()))
    throw new BacklogError(
      'This row has more cells than the header. Put quotes around a cell that holds the separator.',
      line,
    )
  const all = (column: Column) => positionsOf(header, column).map((index) => cells[index]?.trim() ?? '')
  const [[id], [status = '']] = [all('id'), all('status')]
  const criteria = labelled('Acceptance criteria', joinParts(...all('criteria')))
  const request = joinParts(...all('title'), ...all('body'), criteria)
  if (!request) {
    warnings.add(`The row on line ${line} has no title or description, and is left out.`)
    return []
  }
  const isDone = all('done').some((cell) => saysDone(cell, line))
  if (!saysFinished(status) && !openStatus.test(bareWords(status)))
    warnings.add(`The status "${status}" is read as open. Write "Done" for a task that is finished.`)
  const needs = all('needs').filter((cell) => cell && !saysNone(cell))
  const statesNeeds = all('needs').length > 0
  const isFinished = isDone || saysFinished(status)
  return [{ id: id && cleanId(id), request, isFinished, needs: statesNeeds ? needs.map(cleanId) : undefined, line }]
}

function saysDone(cell: string, line: number): boolean {
  const isDateOr100Percent = /^\d+[-/.]\d+[-/.]\d+|^100 ?%$|^\w{3} \w{3} \d\d \d{4} /.test(cell)
  const isDone = saysFinished(cell) || isDateOr100Percent || (cell ? readYesNo(cell) : false)
  if (isDone === undefined)
    throw new BacklogError(`"${cell}" does not say whether the task is done. Write Yes or No.`, line)
  return isDone
}
