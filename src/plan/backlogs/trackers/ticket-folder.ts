import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { InputError, isFile, isFolder } from '../../../support/index.js'
import { walkFolder } from '../../files.js'
import { readPlanText } from '../../read-plan.js'
import { type Backlog, saysFinished } from '../backlog.js'
import { type TrackerRecord, valuesOf } from './fields.js'
import { byPosition, compareNaturally } from './order.js'
import { recordOfTicket } from './ticket-file.js'
import { backlogOfRecords } from './to-backlog.js'

const wholeBacklogs = ['issues.jsonl', 'tasks.md', 'tasks.json', 'tasks/tasks.json', 'prd.json']

/** The file that holds a folder's whole backlog, as in `.beads` or in a specification's folder. */
export function backlogFileIn(folder: string): string | undefined {
  return wholeBacklogs.map((name) => join(folder, name)).find(isFile)
}

/** Reads one ticket a Markdown file. Of Backlog.md's folder, only the tasks are read. */
export function readTicketFolder(given: string): Backlog {
  if (existsSync(join(given, '.git')))
    throw new InputError(`${given} is a whole repository. Give its backlog's file or folder, such as backlog/.`)
  const folder = isFolder(join(given, 'tasks')) ? join(given, 'tasks') : given
  // Open tasks may depend on those that Backlog.md has moved away.
  const completed = basename(folder) === 'tasks' ? readTickets(resolve(folder, '../completed'), true) : []
  const tickets = readTickets(folder, false)
  if (tickets.every(({ leftOutAs }) => leftOutAs))
    throw new InputError(`${folder} holds no ticket. Put one Markdown file in it for each, or give a backlog's file.`)
  const idOf = (record: TrackerRecord) => valuesOf(record, 'id')[0] ?? ''
  const ids = new Set(tickets.map(idOf))
  const moved = new Map(completed.filter((record) => !ids.has(idOf(record))).map((record) => [idOf(record), record]))
  const byId = [...tickets, ...moved.values()].sort((a, b) => compareNaturally(idOf(a), idOf(b)))
  const backlog = backlogOfRecords(byPosition(byId), {
    format: 'one ticket a file',
    isOrdered: true,
    keepsSubtasksApart: true,
  })
  return { ...backlog, title: basename(given) }
}

function readTickets(folder: string, areFinished: boolean): TrackerRecord[] {
  const paths = [...walkFolder(folder, '')].map(({ path }) => path).filter((path) => /\.(md|markdown)$/i.test(path))
  return paths
    .filter((path) => isFile(join(folder, path)))
    .map((path) => {
      if (
        /(^|\/)(readme|index|agents|claude|chain|(\w+[-_])?template)\.\w+$|(^|\/)([._]|templates?\/)/i.test(path) &&
        !/^\d/.test(basename(path))
      )
        return { values: new Map([['title', [path]]]), leftOutAs: 'no ticket' }
      const record = recordOfTicket(readPlanText(join(folder, path)), path)
      const isFiledAway = (name: string) => saysFinished(name) || /^archive$/i.test(name)
      if (areFinished || dirname(path).split('/').some(isFiledAway)) record.values.set('done', ['yes'])
      return record
    })
}
