import { type Backlog, BacklogError } from '../backlog.js'
import { hasField } from './fields.js'
import { readContext } from './json-context.js'
import { recordsOfJson } from './json-records.js'
import { isObject } from './parse-json.js'
import { backlogOfRecords } from './to-backlog.js'

/** Reads `{tasks}`, or the same under each of several tags. */
export function readTaskmaster(json: unknown): Backlog | undefined {
  if (!isObject(json)) return undefined
  const all = Object.entries('tasks' in json ? { master: json } : json).flatMap(([tag, value]) =>
    isObject(value) && Array.isArray(value.tasks) ? { tag, backlog: readTag(value, value.tasks) } : [],
  )
  if (all.length === 0) return undefined
  const open = all.filter(({ backlog }) => backlog.tasks.some(({ isFinished }) => !isFinished))
  const chosen = open.length > 1 ? open.find(({ tag }) => tag === 'master') : (open[0] ?? all[0])
  const others = open.filter((other) => other !== chosen).map(({ tag }) => tag)
  if (!chosen)
    throw new BacklogError(`Several tags have open tasks: ${others.join(', ')}. Give a copy that holds only one.`)
  for (const tag of others)
    chosen.backlog.warnings?.push(
      `Only the tag ${chosen.tag} is read. For ${tag}, give a copy that holds only that tag.`,
    )
  return chosen.backlog
}

function readTag(tag: object, tasks: unknown[]): Backlog {
  const records = recordsOfJson(tasks)
  if (records.length > 0 && !hasField(records, 'title') && !hasField(records, 'body'))
    throw new BacklogError(
      'These tasks do not say what to do. Give each a "title" or a "description".',
      records[0]?.line,
    )
  const backlog = backlogOfRecords(records, { format: "Taskmaster's tasks", isOrdered: !hasField(records, 'needs') })
  return { ...backlog, passages: [...readContext(tag, () => true), ...(backlog.passages ?? [])] }
}
