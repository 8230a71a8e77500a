import { groupBy } from '../../../support/index.js'
import { saysNone } from '../../markdown/typed-text.js'
import { joinParts, labelled } from '../backlog.js'
import { type FieldName, type TrackerRecord, valuesOf } from './fields.js'
import { isFinished } from './status.js'

/** A record, read, with its place among the others. */
export interface Issue {
  record: TrackerRecord
  id?: string
  title: string
  /** All that it says, its title first. */
  text: string
  type: string
  isFinished: boolean
  parent?: Issue
  children: Issue[]
}

/** The one issue that has this id, or else this other id, or else this title. */
export type FindIssue = (name: string) => Issue | undefined

/** A spreadsheet may save the id 2 as 2.0. */
const cleanId = (value: string) => value.replace(/^(\d+)[.,]0+$/, '$1')

export function namesIn(record: TrackerRecord, field: FieldName): string[] {
  return valuesOf(record, field)
    .filter((value) => !saysNone(value))
    .map(cleanId)
}

export function readIssues(records: TrackerRecord[], warn: (message: string) => void) {
  const issues = records.map((record) => readIssue(record, warn))
  const find = indexIssues(issues)
  const byRecord = new Map(issues.map((issue) => [issue.record, issue]))
  const place = (issue: Issue, parent?: Issue) => {
    if (!parent || [parent, ...ancestorsOf(parent)].includes(issue)) return
    issue.parent = parent
    parent.children.push(issue)
  }
  for (const issue of issues) {
    const { record } = issue
    const named = namesIn(record, 'parent').map(find).find(Boolean)
    const epic = valuesOf(record, 'parentTitle').map(find).find(hasEpicType)
    place(issue, (record.parent && byRecord.get(record.parent)) ?? named ?? epic)
  }
  // Some teams tie tickets to their epic by a dependency. It shows when one is finished before the epic.
  const emptyEpicOf = ({ record }: Issue) =>
    namesIn(record, 'needs')
      .map(find)
      .find((other) => hasEpicType(other) && !other?.isFinished && other?.children.length === 0)
  const unplaced = issues.filter(({ parent, record }) => !parent && !record.leftOutAs)
  for (const [epic, tickets] of groupBy(unplaced, emptyEpicOf))
    if (tickets.some(({ isFinished }) => isFinished)) for (const ticket of tickets) place(ticket, epic)
  return { issues, find }
}

function readIssue(record: TrackerRecord, warn: (message: string) => void): Issue {
  const all = (field: FieldName) => valuesOf(record, field)
  const criteria = all('criteria')
  const text = joinParts(
    ...all('title'),
    ...all('body'),
    labelled('Acceptance criteria', criteria.length > 1 ? criteria : criteria[0]),
    labelled('Test strategy', joinParts(...all('testStrategy'))),
    labelled('References', all('references')),
  )
  return {
    record,
    id: all('id').map(cleanId)[0],
    title: text.split(/\r?\n/, 1)[0] ?? '',
    text,
    type: all('type')[0] ?? '',
    isFinished: Boolean(record.leftOutAs) || isFinished(record, warn),
    children: [],
  }
}

function indexIssues(all: Issue[]): FindIssue {
  const fold = (name: string) =>
    name
      .trim()
      .toLowerCase()
      .replace(/^#/, '')
      .replace(/^0+(?=\d)/, '')
  const indexBy = (namesOf: (issue: Issue) => string[]) =>
    groupBy(
      all.flatMap((issue) => [...new Set(namesOf(issue).map(fold))].map((name) => ({ name, issue }))),
      ({ name }) => name,
    )
  const indexes = [
    indexBy(({ id, record }) => (id && !record.leftOutAs ? [id] : [])),
    indexBy(({ record }) => namesIn(record, 'id')),
    indexBy(({ title }) => [title]),
  ]
  return (name) => {
    const [first, second] = indexes.map((index) => index.get(fold(name))).find(Boolean) ?? []
    return second ? undefined : first?.issue
  }
}

/** The nearest first. */
export function ancestorsOf(issue: Issue): Issue[] {
  const ancestors: Issue[] = []
  for (let above = issue.parent; above; above = above.parent) ancestors.push(above)
  return ancestors
}

export const hasEpicType = (issue?: Issue) => /^(epic|initiative|theme|milestone)$/i.test(issue?.type ?? '')
