import { basename } from 'node:path'
import { parse } from 'yaml'
import { tryOrUndefined } from '../../../support/index.js'
import { findFrontMatter } from '../../markdown/front-matter.js'
import { bareWords } from '../../markdown/typed-text.js'
import type { Backlog } from '../backlog.js'
import { type FieldName, hasField, keysOf, type TrackerRecord, valuesOf } from './fields.js'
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

/** What the front matter lacks is taken from the text, or else from the file's name. */
export function recordOfTicket(text: string, path: string): TrackerRecord {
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
  const stated = /^[-*#> ]*status\b[*_ ]*(?::[*_ ]*|\n+)(.+)/im.exec(body)?.[1]
  const isTicked = /^\s*[-*+] \[x\]/im.test(body) && !/^\s*[-*+] \[ ?\]/m.test(body)
  if (lacks('status') && (stated || isTicked)) add('status', stated ? bareWords(stated) : 'done')
  return record
}

/** Removes the comments that a reader of the rendered text does not see. Those in code are seen. */
export function withoutComments(text: string): string {
  const codeOrComment =
    /^ *(`{3,}|~{3,})[\s\S]*?(?:^ *\1|$(?![\s\S]))|`[^`\n]+`|^<!--(?:(?!-->)[\s\S])*-->\r?\n|<!--[\s\S]*?(?:-->|$(?![\s\S]))/gm
  return text.replace(codeOrComment, (found) => (found.startsWith('<!--') && found.includes('-->') ? '' : found))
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
