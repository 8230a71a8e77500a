import { isDelimiter, splitRow } from '../../markdown/table.js'
import { bareWords, readYesNo, saysNone } from '../../markdown/typed-text.js'
import { type BacklogTask, isFinishedStatus, joinParts, labelled, parseDependencies } from '../backlog.js'

export interface TicketRow {
  line: number
  headerLine: number
  title: string
  /** Whether the table has ids, or calls its rows tasks. Others may only describe how things stand. */
  isSurelyWork: boolean
  task: BacklogTask
}

/** Of several titles, the earliest here is taken. */
const titleNames = 'title task ticket story issue todo summary feature item name description'.split(' ')

/** The rows of the first table in a block, if that has a title and a status for each. */
export function readTicketRows(texts: string[], firstLine: number): TicketRow[] {
  const start = texts.findIndex(isDelimiter) - 1
  const header = splitRow(texts[start] ?? '')
  if (!header) return []
  const names = header.cells.map(bareWords)
  const find = (pattern: RegExp) => names.findIndex((name) => pattern.test(name))
  const status = find(/^(status|state|done\??)$/i)
  const id = find(/^(#|no\.?|key|((task|ticket|issue|story) )?id)$/i)
  const needs = find(/^(depends( on)?|dependencies|deps|blocked by)$/i)
  const title = titleNames.map((name) => find(new RegExp(`^(user )?${name}$`, 'i'))).find((at) => at >= 0)
  if (status < 0 || title === undefined) return []
  const isSurelyWork = id >= 0 || /task|ticket|story|issue|todo/i.test(names[title] ?? '')
  const rows: TicketRow[] = []
  for (const text of texts.slice(start + 2)) {
    const cells = splitRow(text, { ...header, width: names.length })?.cells
    if (!cells) break
    const cell = (at: number) => (saysNone(cells[at] ?? '') ? '' : (cells[at] ?? '').replace(/<br\s*\/?>/gi, '\n'))
    const others = cells.map((_, at) => {
      if ([status, id, title].includes(at)) return undefined
      return /^(description|details|)$/i.test(names[at] ?? '') ? cell(at) : labelled(names[at] ?? '', cell(at))
    })
    const request = joinParts(cell(title), ...others)
    const isFinished = readYesNo(cell(status).replace(/🟢/gu, '')) === true || isFinishedStatus(cell(status))
    const task = { id: cell(id), request, isFinished, needs: cell(needs) ? [cell(needs)] : parseDependencies(request) }
    const headerLine = firstLine + start
    rows.push({ line: headerLine + 2 + rows.length, headerLine, title: request, isSurelyWork, task })
  }
  return rows
}
