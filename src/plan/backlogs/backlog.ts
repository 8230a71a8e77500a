import { stringify } from 'yaml'
import { InputError, plainText } from '../../support/index.js'
import { bareWords } from '../markdown/typed-text.js'

/** One item of a backlog, finished or not. */
export interface BacklogTask {
  /** As the backlog has it. */
  id?: string
  request: string
  isFinished: boolean
  /** The ids or titles of what it depends on. Absent where the backlog does not say. */
  needs?: string[]
  /** Neighbours with the same value do not come after each other. */
  parallel?: string
  line?: number
  lastLine?: number
}

/** Text that stands around the tasks. */
export interface BacklogPassage {
  text: string
  /** Absent if it is for every task. */
  tasks?: BacklogTask[]
  line?: number
  lastLine?: number
}

/** A part of a backlog that reaches no agent. */
export interface LeftOutPart {
  lines: [first: number, last: number]
  /** Completes "left out as", such as "finished", "optional" or "hidden". */
  reason: string
  /** Present if it is a task. */
  title?: string
}

/** One way to read a backlog whose structure allows several. */
export interface Reading {
  name: string
  description: string
  stepCount: number
}

/** How many open tickets are no steps, since they stand in the requests of others. */
export interface FoldedTickets {
  epics: number
  subtasks: number
}

export interface Backlog {
  /** What the file was read as, such as "a checklist". */
  format: string
  title?: string
  /** Whether each task runs after the one before it. */
  isOrdered: boolean
  /** Whether the ids are a tracker's keys, which last and may have any form, such as `shop-a1b`. */
  hasKeys?: boolean
  tasks: BacklogTask[]
  passages?: BacklogPassage[]
  /** Finished tasks and the passages about them need no entry here. */
  leftOut?: LeftOutPart[]
  /** The one that was taken comes first. Empty unless the structure is ambiguous. */
  readings?: Reading[]
  folded?: FoldedTickets
  warnings?: string[]
}

/** A fault in a backlog. The message lacks the file's name. */
export class BacklogError extends InputError {
  constructor(
    message: string,
    readonly line = 1,
  ) {
    super(message)
  }
}

/** A request from those of its parts that say something. */
export function joinParts(...parts: (string | undefined)[]): string {
  return [...new Set(parts.map((part) => part?.trim()).filter(Boolean))].join('\n\n')
}

/** The fields of a JSON file or of front matter, as context for every task. */
export function passagesOfFields(fields: [string, unknown][]): BacklogPassage[] {
  return fields.flatMap(([name, value]) => {
    if (typeof value !== 'string' && Object.keys(value ?? {}).length === 0) return []
    const content = typeof value === 'string' ? value : stringify(value, { lineWidth: 0 })
    const text = /^(description|instructions)$/.test(name) ? content : labelled(name, content)
    return text?.trim() ? { text } : []
  })
}

export function labelled(label: string, content: string | string[] | undefined): string | undefined {
  const items = Array.isArray(content) ? content.filter((item) => item.trim()) : undefined
  const text = items?.map((item) => `- ${item.trim().replaceAll('\n', '\n  ')}`).join('\n') ?? String(content ?? '')
  return text.trim() ? `${label}:\n${text.trim()}` : undefined
}

const finished =
  /^(done|closed|completed?|finished|resolved|fixed|shipped|released|merged|archived|cancell?ed|deferred|dropped|removed|rejected|duplicate|won'?t ?(do|fix)|not planned|[✅✔✓☑])$/iu

/** Whether a status says that there is nothing to do. */
export function saysFinished(status: string): boolean {
  const words = bareWords(status)
  return finished.test(words) || finished.test(words.replace(/^\P{L}+|\P{L}+$/gu, ''))
}

/** People add a mark or a remark to a status, as in "✅ Done (in June)". */
export const statusWords = (status: string) =>
  bareWords(status).replace(
    /^[^\p{L}\d]+(?=\p{L})|(?<=\p{L})( ?\(| [-–—] | (on )?\d|[.!,;] ).*|(?<=\p{L})\P{L}+$/gu,
    '',
  )

/** The remark may take it back, as in "Done (partly)". */
export const isFinishedStatus = (status: string) =>
  saysFinished(statusWords(status)) && !/\b(part(ly|ial\w*)|except|but|not yet)\b/i.test(status)

const reference = String.raw`(?:(?:task|step|issue)s? )?#?(?:[a-z]+-?)?\d+(?:\.\d+)*\b`
const references = `${reference}(?:(?:,? and |, ?| ?& ?| ?- ?| )${reference})*`
const dependency = new RegExp(
  String.raw`(?:\b(?:depends on|blocked by|builds on):?|\b(?:dependencies|depends|requires|after):|\((?:after|requires|needs)) ?(${references}|none\b)(?= ?(\S?))`,
  'gi',
)

/** As an issue's template has them: a label on a line of its own, then one issue a line. */
const listedBelow = /^[#* ]*(depends on|blocked by|dependencies)[:* ]*((?:\n\s*(?:[-*] (?:\[.\] )?)?#\d.*)+)/gim

/** The dependencies that a task's own words name, as in "(depends on T012, T013)" or "Blocked by #4". */
export function parseDependencies(text: string): string[] | undefined {
  const lines = plainText(text.replaceAll('\r\n', '\n'))
    .replace(/^ *(```|~~~).*?^ *\1/gms, '')
    .replace(/https:\/\/github\.com\/\S+\/issues\/(?=\d)/g, '#')
    .replace(listedBelow, (_, label, items) => `${label}: ${items.match(/#\d+/g).join(', ')}`)
    .split('\n')
  const lists = lines
    .flatMap((line) => [...bareWords(line).matchAll(dependency)])
    // "Depends on 2 things" names no task.
    .filter(([, list = '', next = '']) => list.includes('#') || !/\p{L}/u.test(next) || /^[a-z]+-?\d/i.test(list))
    .map(([, list = '']) => (/^none$/i.test(list) ? [] : splitIds(list)))
  return lists.length > 0 ? lists.flat() : undefined
}

export function splitIds(list: string): string[] {
  return list
    .replace(/\b(task|step|issue)s? /gi, '')
    .replace(/(?<=\d) ?- ?/g, '-')
    .split(/[\s,;&|]+|\band\b/i)
    .filter(Boolean)
}
