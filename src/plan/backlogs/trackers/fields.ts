import { memoize } from '../../../support/index.js'
import { bareWords } from '../../markdown/typed-text.js'

/**
 * What trackers and people call each field: a column's header, or a path in JSON or in front matter.
 * Case, spaces and punctuation do not count. Where only one value is used, the earliest name here gives it.
 */
const spellings = {
  id: `issue key, key, identifier, iid, id short, number, content.number, id, #, task id, ticket id, issue id, no, nr,
    ticket, uuid, alias`,
  title: `title, summary, request, task, task name, card name, name, story, user story, feature, item, todo, subject,
    title 1, title 2, title 3, title 4, title 5`,
  body: 'description, card description, desc, details, body, content, content.body, text, repro steps, design, notes',
  criteria: `acceptance criteria, custom field (acceptance criteria), acceptance, criteria, done when,
    acceptance criteria.text`,
  testStrategy: 'test strategy',
  references: 'references, documentation',
  needs: `depends on, dependencies, depends, deps, blocked by, blocked by (dependencies), builds on, predecessors, requires,
    inward issue link (blocks), issuelinks.blocks.inwardIssue.key, blockedBy.number, blockedBy.identifier,
    relations.blockedBy.identifier, inverseRelations.blocks.issue.identifier, dependencies.id, dependencies.blocks.id,
    dependencies.blocks.depends_on_id, dependencies.waits-for.depends_on_id`,
  blocks: `blocks, blocking, outward issue link (blocks), issuelinks.blocks.outwardIssue.key, blocking.number,
    relations.blocks.relatedIssue.identifier`,
  parent: `parent key, parent.identifier, parent.number, parent id, parent, parent issue, parent task, parent task id,
    custom field (epic link), epic link, dependencies.parent-child.depends_on_id, dependencies.parent-child.id`,
  parentTitle: 'parent summary, parent.title, epic link summary, epic name, epic',
  type: 'issue type, issue type.name, work item type, work type, type',
  statusCategory: 'status category, status.statusCategory.key, status.statusCategory.name, state.type, status type',
  status: 'status, status.name, state, state.name, list name',
  done: `done, is done, completed, is completed, completed at, complete, finished, passes, closed, archived, archived at,
    canceled, canceled at, cancelled, due complete`,
  resolution: 'resolution, resolution.name, resolved, resolution date, closed at, closed at (utc), closed date',
  created: 'created, created at, created at (utc), created date, created on, date created',
  position: 'ordinal, order',
}

export type FieldName = keyof typeof spellings

/** One row of a sheet, object of a JSON file or ticket's file. */
export interface TrackerRecord {
  /** By `keyOf` their names. A name may have several values, as Jira's repeated columns do. */
  values: Map<string, string[]>
  /** Where the layout says so, and no field. */
  parent?: TrackerRecord
  /** Why it is no work, if it is none. */
  leftOutAs?: string
  line?: number
  lastLine?: number
}

export const keyOf = (name: string) =>
  (/[<&[]/.test(name) ? bareWords(name) : name.normalize('NFKC')).toLowerCase().replace(/[^\p{L}\d#]/gu, '')

export const fieldNames = Object.keys(spellings) as FieldName[]
export const keysOf = memoize((field: FieldName) => spellings[field].split(',').map(keyOf))
export const isKnownKey = (key: string) => fieldNames.some((field) => keysOf(field).includes(key))

export function recordOf(entries: [name: string, value: string][]): TrackerRecord {
  const values = new Map<string, string[]>()
  for (const [name, value] of entries) {
    const key = keyOf(name)
    const list = values.get(key) ?? []
    values.set(key, list)
    list.push(value.trim())
  }
  return { values }
}

/** Without the empty ones. */
export function valuesOf({ values }: TrackerRecord, field: FieldName): string[] {
  return keysOf(field).flatMap((key) => values.get(key)?.filter(Boolean) ?? [])
}

/** Whether any record has the field, even an empty one. */
export function hasField(records: TrackerRecord[], field: FieldName): boolean {
  return records.some(({ values }) => keysOf(field).some((key) => values.has(key)))
}

/** Whether any record has sentences under this name. */
export function hasProse(records: TrackerRecord[], name: string): boolean {
  const isProse = (value: string) => (value.match(/\p{L} \p{Ll}/gu) ?? []).length >= 8
  return records.some(({ values }) => values.get(keyOf(name))?.some(isProse))
}

/** Each tracker, and names that only its exports have together. */
const signatures = [
  ['a Jira export', 'issue key'],
  ['a Jira export', 'key, summary'],
  ['a Linear export', 'team, cycle number'],
  ['a Linear export', 'identifier, title'],
  ["beads' issues", 'issue_type, created_at, id'],
  ['a GitLab export', 'iid'],
  ['a GitLab export', 'issue id, created at (utc)'],
  ['an Azure DevOps export', 'work item type'],
] as const

export function trackerOf(records: TrackerRecord[]): (typeof signatures)[number][0] | undefined {
  const has = (names: string) => records.some(({ values }) => names.split(',').every((name) => values.has(keyOf(name))))
  return signatures.find(([, names]) => has(names))?.[0]
}
