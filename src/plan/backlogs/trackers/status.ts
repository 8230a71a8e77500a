import { readYesNo, saysNone } from '../../markdown/typed-text.js'
import { BacklogError, isFinishedStatus, saysFinished, statusWords } from '../backlog.js'
import { type TrackerRecord, valuesOf } from './fields.js'

const openStatus =
  /^(-|open(ed)?|new|to[ _-]?do|backlog|ready|pending|planned|(not[ _-]|un)?started|in[ _-]?(progress|review)|active|doing|blocked|review|triage|reopened|selected for development|indeterminate|approved|committed|hooked)$/i

const isOpen = (status: string) => openStatus.test(statusWords(status))

/** A status that is not known counts as open, and `warn` hears of it. */
export function isFinished(record: TrackerRecord, warn: (message: string) => void): boolean {
  if (valuesOf(record, 'done').some((value) => saysDone(value, record.line))) return true
  // Teams name their own statuses, and the tracker sorts those into a few categories.
  const categories = valuesOf(record, 'statusCategory')
  const isKnown = (status: string) => isFinishedStatus(status) || isOpen(status)
  const statuses = categories.some(isKnown) ? categories : [...valuesOf(record, 'status'), ...categories]
  if (statuses.some(isFinishedStatus)) return true
  if (statuses.some(isOpen)) return false
  // Only now, since a ticket that was reopened may keep its resolution.
  if (valuesOf(record, 'resolution').some(saysResolved)) return true
  if (statuses[0]) warn(`The status "${statuses[0]}" is read as open. Write "Done" for a task that is finished.`)
  return false
}

/** What is written inside a finished task was finished, or given up, with it. Parents must come first. */
export function finishWithParents(records: TrackerRecord[]): TrackerRecord[] {
  for (const { parent, values } of records) if (parent && isFinished(parent, () => {})) values.set('done', ['yes'])
  return records
}

const saysResolved = (value: string) => !saysNone(value) && !/^(unresolved|false|0$|0001-)/i.test(value)

function saysDone(value: string, line?: number): boolean {
  const isDateOr100Percent = /^\d+[-/. ](\d+|\p{L}{3,})[-/. ]\d+|^100 ?%$|^(\w{3} )?\w{3,} \d\d?,? \d{4}/u.test(value)
  const isDone = saysFinished(value) || isDateOr100Percent || readYesNo(value)
  if (isDone === undefined)
    throw new BacklogError(`"${value}" does not say whether the task is done. Write Yes or No.`, line)
  return isDone
}
