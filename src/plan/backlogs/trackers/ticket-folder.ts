import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { InputError, isFile, isFolder } from '../../../support/index.js'
import { walkFolder } from '../../files.js'
import { readPlanText } from '../../read-plan.js'
import { type Backlog, saysFinished } from '../backlog.js'
import { recordOf, type TrackerRecord, valuesOf } from './fields.js'
import { byPosition, compareNaturally } from './order.js'
import { recordsOfFile } from './ticket-file.js'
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
  const moved = completed.filter((record) => !ids.has(idOf(record)))
  const byId = [...tickets, ...moved].sort((a, b) => compareNaturally(idOf(a), idOf(b)))
  const backlog = backlogOfRecords(byPosition(byId), {
    format: 'one ticket a file',
    isOrdered: true,
    keepsSubtasksApart: true,
  })
  return { ...backlog, title: basename(given) }
}

const otherFile = /^(readme|index|agents|claude|chain|([a-z]+[-_])?template)\.\w+$|^[._]|^templates?$/i
const isFiledAway = (folder: string) => saysFinished(folder) || /^archive$/i.test(folder)

function readTickets(folder: string, areFinished: boolean): TrackerRecord[] {
  const paths = [...walkFolder(folder, '')].map(({ path }) => path)
  return paths
    .filter((path) => /\.(md|markdown)$/i.test(path) && isFile(join(folder, path)))
    .flatMap((path) => {
      if (path.split('/').some((name) => otherFile.test(name)))
        return { ...recordOf([['title', path]]), leftOutAs: 'no ticket' }
      const records = recordsOfFile(readPlanText(join(folder, path)), path)
      if (areFinished || dirname(path).split('/').some(isFiledAway))
        for (const { values } of records) values.set('done', ['yes'])
      return records
    })
}
