import { keyOf, keysOf, recordOf, type TrackerRecord, valuesOf } from './fields.js'
import { isObject, type JsonObject, linesOf } from './parse-json.js'
import { richText } from './rich-text.js'
import { finishWithParents } from './status.js'

/** Jira's, GraphQL's and Azure DevOps's wrappers, which say nothing of what they hold. */
const wrapper = /^(fields|nodes?|edges)$|^(System|Microsoft\.VSTS\.\w+)\./
const childList = /^(sub_?(tasks|issues)|children|tasks|(user_?)?stories|issues|tickets)$/i
const groupList = /^(epics|phases|milestones|sprints)$/i

/** Names each value by its path. */
export function recordOfJson(object: JsonObject): TrackerRecord {
  return { ...recordOf(flatten(object, '')), ...linesOf(object) }
}

function flatten(value: unknown, path: string): [string, string][] {
  if (Array.isArray(value))
    return value.length > 0 ? value.flatMap((item) => flatten(item, path + linkTypeOf(item))) : [[path, '']]
  if (!isObject(value)) return [[path, String(value ?? '')]]
  if (value.type === 'doc' && path) return [[path, richText(value)]]
  return Object.entries(value).flatMap(([name, inner]) =>
    childList.test(name) ? [] : flatten(inner, path + name.replace(wrapper, '')),
  )
}

/** A list of links holds all kinds, so the kind joins the path: `dependencies.blocks.depends_on_id`. */
function linkTypeOf(item: unknown): string {
  const type = isObject(item) ? (item.dependency_type ?? item.type) : undefined
  const name = isObject(type) ? type.name : type
  return typeof name === 'string' ? name : ''
}

/** The items of a list, whether it is plain, in pages, or a GraphQL connection. */
export function itemsOf(list: unknown): unknown[] {
  if (isObject(list)) return itemsOf(list.nodes ?? list.edges)
  return Array.isArray(list) ? list.flat().map((item) => (isObject(item) && item.node) || item) : []
}

/** The records of the list called `name`, and of the lists within its items. */
export function recordsOfJson(list: unknown, name = ''): TrackerRecord[] {
  const all = finishWithParents(readList(list, name))
  // Jira and Linear list a subtask in brief under its parent, and in full beside it.
  const inFull = new Map(all.filter(({ parent }) => !parent).map((record) => [valuesOf(record, 'id')[0], record]))
  return all.filter((record) => {
    const [id = ''] = valuesOf(record, 'id')
    const full = record.parent && /-/.test(id) ? inFull.get(id) : undefined
    if (full) full.parent = record.parent
    return !full
  })
}

function readList(list: unknown, name: string, parent?: TrackerRecord): TrackerRecord[] {
  const objects = itemsOf(list)
    .map((item) => (typeof item === 'string' ? { title: item } : item))
    .filter(isObject)
  const items = objects.map((object) => ({ object, record: { ...recordOfJson(object), parent } }))
  if (parent && keyOf(name) === 'subtasks')
    numberUnder(
      parent,
      items.map(({ record }) => record),
    )
  return items.flatMap(({ object, record }) => {
    const fields = Object.entries({ ...object, ...(isObject(object.fields) && object.fields) })
    const children = fields.flatMap(([key, inner]) => (childList.test(key) ? readList(inner, key, record) : []))
    if (groupList.test(name) && children.length > 0) record.values.set('type', ['epic'])
    return [record, ...children]
  })
}

/** Subtasks that count from 1 are known elsewhere as `2.1`, and to each other as `1`. */
function numberUnder(parent: TrackerRecord, subtasks: TrackerRecord[]): void {
  const [parentId = ''] = valuesOf(parent, 'id')
  const own = new Set(subtasks.flatMap(({ values }) => values.get('id') ?? []).filter((id) => /^\d+$/.test(id)))
  for (const { values } of subtasks)
    for (const key of ['id', ...keysOf('needs')]) {
      const names = values.get(key)?.map((id) => (own.has(id) ? `${parentId}.${id}` : id))
      if (names) values.set(key, names)
    }
}
