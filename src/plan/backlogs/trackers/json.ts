import { someOf } from '../../../support/index.js'
import { type Backlog, BacklogError, saysFinished } from '../backlog.js'
import { hasField, hasProse, isKnownKey, type TrackerRecord, trackerOf, valuesOf } from './fields.js'
import { readContext } from './json-context.js'
import { itemsOf, recordOfJson, recordsOfJson } from './json-records.js'
import { isObject, parseJson } from './parse-json.js'
import { readRalph } from './ralph.js'
import { readTaskmaster } from './taskmaster.js'
import { backlogOfList } from './to-backlog.js'
import { readTrello } from './trello.js'

/** Reads JSON or JSON Lines. */
export function readJsonBacklog(text: string): Backlog {
  // A tracker with no issue yet has an empty file.
  const json = text.trim() ? parseJson(text) : []
  const backlog = readRalph(json) ?? readTaskmaster(json) ?? readTrello(json) ?? readJsonTickets(json)
  if (backlog) return backlog
  throw new BacklogError(
    'This JSON is no backlog that tieoff knows. Give a list of tickets that each have a "title", or the export of a tracker.',
  )
}

function readJsonTickets(json: unknown): Backlog | undefined {
  const records = findRecords(json)
  const isEmptyList = Array.isArray(json) && json.length === 0
  if (!isEmptyList && !hasField(records, 'title') && !hasField(records, 'body')) return undefined
  const tracker = trackerOf(records)
  const isGitHub = !tracker && records.every(({ values }) => values.has('number'))
  markOtherRecords(records, tracker === "beads' issues")
  const backlog = backlogOfList(records, isGitHub ? 'GitHub issues' : 'a list of tickets', isGitHub)
  if (isGitHub && !hasField(records, 'body'))
    backlog.warnings?.push('Only titles are read, as no issue has a "body". Use `tieoff init --github`.')
  const keys = tracker || isGitHub ? [] : [...new Set(records.flatMap(({ values }) => [...values.keys()]))]
  const unread = keys.filter((key) => !isKnownKey(key) && hasProse(records, key))
  if (unread.length > 0) backlog.warnings?.push(`These fields are not read: ${someOf(unread, 20)}.`)
  if (hasMorePages(json, records.length))
    backlog.warnings?.push('This is one page of a longer list. Export the others too, and put them in the same file.')
  const isContext = (name: string) => /^(description|instructions|rules|constraints|context|notes)$/i.test(name)
  const context = isTicket(json) ? [] : readContext(json, isContext)
  return { ...backlog, passages: [...context, ...(backlog.passages ?? [])] }
}

const ticketList =
  /^(issues|tickets|work_?items|items|nodes|edges|values?|results|data|backlog|todos|(user_?)?stories)$/i
const otherList = /^(labels|users|members|comments|projects|teams|statuses|states|actions|links|attachments)$/i

const hasOwnTitle = (value: unknown) =>
  isObject(value) && ['title', 'summary'].some((key) => recordOfJson(value).values.has(key))

/** A list may have a title too, but only a ticket has that with an id or a status, and with no list of issues. */
function isTicket(value: unknown): boolean {
  if (!isObject(value) || !hasOwnTitle(value)) return false
  const lists = Object.keys(value).filter((name) => itemsOf(value[name]).some(isObject))
  if (lists.some((name) => ticketList.test(name))) return false
  const record = [recordOfJson(value)]
  return hasField(record, 'id') || hasField(record, 'status') || lists.length === 0
}

/** The tickets, wherever an export has put their list. */
function findRecords(json: unknown): TrackerRecord[] {
  if (Array.isArray(json)) {
    const isPage = (item: unknown) => isObject(item) && !hasField([recordOfJson(item)], 'id') && !hasOwnTitle(item)
    const inPages = json.every(isPage) ? json.flatMap(findRecords) : []
    return inPages.length > 0 ? inPages : recordsOfJson(json)
  }
  if (!isObject(json)) return []
  if (isTicket(json)) return recordsOfJson([json])
  const fields = Object.entries(json).filter(([name]) => !otherList.test(name))
  const isList = ([name, value]: [string, unknown]) =>
    itemsOf(value).some(ticketList.test(name) || /^(epics|phases|features|bugs)$/i.test(name) ? Boolean : hasOwnTitle)
  const lists = fields.filter(isList)
  if (lists.length === 0) return fields.flatMap(([, value]) => (isObject(value) ? findRecords(value) : []))
  return lists.flatMap(([name, list]) => {
    const records = recordsOfJson(list, name)
    if (saysFinished(name)) for (const { values } of records) values.set('done', ['yes'])
    return records
  })
}

function hasMorePages(json: unknown, count: number): boolean {
  if (!isObject(json)) return false
  const { isLast, hasNextPage, total, issues } = json
  if (isLast === false || hasNextPage === true || (issues && Number(total) > count)) return true
  return Object.values(json).some((inner) => hasMorePages(inner, count))
}

/** Trackers keep more than work in their lists. */
function markOtherRecords(records: TrackerRecord[], isBeads: boolean): void {
  const latest = new Map(records.map((record) => [valuesOf(record, 'id')[0], record]))
  for (const record of records) {
    const [[id], [status = ''], [type = '']] = [
      valuesOf(record, 'id'),
      valuesOf(record, 'status'),
      valuesOf(record, 'type'),
    ]
    const isSet = (key: string) => record.values.get(key)?.[0] === 'true'
    if (/^(tombstone|deleted)$/i.test(status) || isSet('trashed')) record.leftOutAs = 'deleted'
    else if (record.values.has('pullrequesturl')) record.leftOutAs = 'a pull request'
    else if (!isBeads) continue
    else if (!id || status === 'pinned' || beadsOwnTypes.test(type) || isSet('ephemeral') || isSet('istemplate'))
      record.leftOutAs = "beads' own bookkeeping"
    else if (latest.get(id) !== record) record.leftOutAs = 'replaced by a later line'
  }
}

const beadsOwnTypes = /^(message|agent|role|rig|gate|event|convoy|merge-request|slot)$/
