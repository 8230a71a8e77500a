import { basename } from 'node:path'
import { parse } from 'yaml'
import { tryOrUndefined } from '../../../support/index.js'
import { findFrontMatter } from '../../markdown/front-matter.js'
import { readOutline, tooDeepLine } from '../../markdown/outline.js'
import type { Backlog } from '../backlog.js'
import { type FieldName, hasField, keysOf, type TrackerRecord, valuesOf } from './fields.js'
import { withoutComments } from './html-comments.js'
import { recordOfJson } from './json-records.js'
import { isObject } from './parse-json.js'
import { backlogOfRecords } from './to-backlog.js'

/** Whether a Markdown file is one ticket, as Backlog.md writes them, and no list of tasks. */
export function isTicketFile(text: string): boolean {
  const { record, body } = splitTicket(text)
  const has = (field: FieldName) => hasField([record], field)
  if (!record.values.has('title')) return false
  if (has('id') && has('status') && has('needs')) return true
  const count = (heading: RegExp) => body.split('\n').filter((line) => heading.test(line)).length
  const listsTasks = count(/^#+ \W*((task|step|phase|story) \d|[a-z]+-\d|(tasks|to ?do|backlog)\W*$)/i) > 0
  const criteria = count(/^#+ \W*acceptance criteria/i)
  return !listsTasks && (criteria === 1 || (criteria === 0 && has('status') && count(/^#+ description\s*$/i) === 1))
}

export function readTicketFile(text: string, path: string): Backlog {
  const record = { ...recordOfTicket(text, path), line: 1, lastLine: text.trimEnd().split('\n').length }
  return backlogOfRecords([record], { format: 'one ticket', isOrdered: true })
}

const statusLine = /(?:^[-*#>| ]*|[·|] [*_]*)status\b[*_ ]*(?:[:|][*_ ]*|\n+)([^·|\n]+)/im

/** A folder's file is one ticket, unless headings such as `## WEB-7 Add a cart` each have a status or criteria. */
export function recordsOfFile(text: string, path: string): TrackerRecord[] {
  const lines = text.split('\n')
  const keyed = /^(?!(?:AC|N?FR|REQ|TC)-)([A-Z][A-Z\d]*-\d+)\W+(.+)/
  const mayHoldSeveral = /^#+ [A-Z][A-Z\d]*-\d/m.test(text) && !isTicketFile(text) && !tooDeepLine(text)
  const headings = (mayHoldSeveral ? readOutline(lines).headings : []).filter(({ text }) => keyed.test(text))
  const sections = headings.map(({ text, lastLine }, index) => {
    const [, id, title] = keyed.exec(text) ?? []
    return { id, title, body: lines.slice(lastLine, (headings[index + 1]?.line ?? lines.length + 1) - 1).join('\n') }
  })
  if (sections.length < 2 || !sections.every(({ body }) => statusLine.test(body) || /acceptance/i.test(body)))
    return [recordOfTicket(text, path)]
  const parent = recordOfTicket(lines.slice(0, (headings[0]?.line ?? 1) - 1).join('\n'), path)
  parent.values.set('type', ['epic'])
  return [
    parent,
    ...sections.map(({ id, title, body }) => ({ ...recordOfTicket(`# ${title}\n${body}`, `${id}.md`), parent })),
  ]
}

/** What the front matter lacks is taken from the text, or else from the file's name. */
function recordOfTicket(text: string, path: string): TrackerRecord {
  const { record, body: whole } = splitTicket(text)
  const lacks = (field: FieldName) => valuesOf(record, field).length === 0
  const add = (field: FieldName, ...values: string[]) => {
    const key = keysOf(field).at(-1) ?? ''
    record.values.set(key, [...(record.values.get(key) ?? []), ...values])
  }
  const stem = basename(path).replace(/\.\w+$/, '')
  const [prefix = '', counted] =
    /^(?!\d{4}-\d\d-\d\d)((?:[a-z][a-z\d]*-|[a-z]+)?\d+(?:\.\d+)*)(?:[-_. ]+|$)/i.exec(stem) ?? []
  let body = withoutComments(whole).trim()
  const [heading = '', title = ''] = /^#{1,2} +(?!description\b)(.+)\n*/i.exec(body) ?? []
  if (heading && (lacks('title') || valuesOf(record, 'title').includes(title.trim()))) body = body.slice(heading.length)
  if (lacks('title')) add('title', title.trim() || stem.slice(prefix.length).replace(/[-_]+/g, ' ') || stem)
  add('body', body)
  add('id', counted ?? stem, stem, basename(path))
  // Backlog.md's links keep the default prefix when a project takes its own.
  const number = /-(\d[\d.]*)$/.exec(valuesOf(record, 'id')[0] ?? '')?.[1]
  if (number) add('id', number, `task-${number}`)
  const stated = statusLine.exec(body)?.[1]
  const isTicked = /^\s*[-*+] \[x\]/im.test(body) && !/^\s*[-*+] \[ ?\]/m.test(body)
  if (lacks('status') && (stated || isTicked)) add('status', stated ?? 'done')
  return record
}

function splitTicket(text: string): { record: TrackerRecord; body: string } {
  const lines = text.split('\n')
  const frontMatter = findFrontMatter(lines)
  // One field at a time, since `assignee: @me` and `title: Fix: it` are common, and are not YAML.
  const fields = (frontMatter?.yaml ?? '').split(/\n(?=\w)/).flatMap((field) => {
    const [, name = '', typed = ''] = /^([\w -]+):(.*)/s.exec(field) ?? []
    const parsed: unknown = tryOrUndefined(() => parse(field, { schema: 'failsafe', logLevel: 'error' }))
    const isCut = /^ *[^\s'"[|>].* #\d|^ *#\d/.test(typed)
    const value = isObject(parsed) && !isCut ? parsed[name] : typed
    return name && value !== 'null' && value !== '~' ? [[name, value]] : []
  })
  return { record: recordOfJson(Object.fromEntries(fields)), body: lines.slice(frontMatter?.lastLine ?? 0).join('\n') }
}
