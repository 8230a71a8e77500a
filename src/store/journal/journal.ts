import { appendFileSync, mkdirSync, readFileSync, renameSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import { z } from 'zod'
import { CannotRunError, messageOf } from '../../support/index.js'
import type { SecretMask } from '../secrets/secrets.js'
import { type JournalEvent, type RecordedEvent, recordedEventSchema } from './events.js'

const journalFormat = 1

const header = z.object({
  type: z.literal('journal'),
  format: z.number(),
  parent: z.object({ path: z.string(), sequence: z.number() }).optional(),
})

/** The journal that another is a fork of, by its absolute path, and how many events they share. */
type ForkPoint = { path: string; sequence: number }

interface JournalFile {
  parent?: ForkPoint
  /** Those of a fork begin with its parent's. */
  events: RecordedEvent[]
  /** Bytes that hold whole lines, and bytes in all: they differ after a torn write. */
  whole: number
  size: number
}

/** For reading thousands of journals: a compiled schema, and the types of event that need not be parsed. */
export interface JournalReadOptions {
  schema: z.ZodType<RecordedEvent>
  skips: RegExp
}

export function skippingEvents(types: RecordedEvent['type'][]): JournalReadOptions {
  const skips = new RegExp(`^\\{"sequence":\\d+,"at":"[^"]*","type":"(${types.join('|')})"`)
  return { schema: z.compile(recordedEventSchema), skips }
}

/** The journal that was last read whole. One that begins with the same bytes begins with the same events. */
let lastRead: { bytes: Buffer; events: RecordedEvent[] } | undefined

/** Reads a journal, or its first `length` events. A torn last line is dropped. */
export function readJournal(
  path: string,
  options?: JournalReadOptions,
  length = Number.POSITIVE_INFINITY,
  forks: string[] = [],
): JournalFile {
  const bytes = readFileSync(path)
  const whole = bytes.lastIndexOf('\n') + 1
  const headerEnd = bytes.indexOf('\n') + 1
  const { format, parent: written } = parse(header, bytes.toString('utf8', 0, headerEnd), path, 1)
  const unreadable = (why: string) => new CannotRunError(`${path} is ${why}`)
  if (format !== journalFormat)
    throw unreadable(`in format ${format}, and this tieoff reads format ${journalFormat}. Upgrade tieoff.`)
  const parent = written && { ...written, path: resolve(dirname(path), written.path) }
  if (parent && ([...forks, path].includes(parent.path) || !statSync(parent.path, { throwIfNoEntry: false })?.isFile()))
    throw unreadable(`a fork of ${parent.path}, which is gone or damaged. Put it back, or start a new run.`)
  const isPlain = !options && !parent && !Number.isFinite(length)
  const known = isPlain && lastRead?.bytes.equals(bytes.subarray(0, lastRead.bytes.length)) ? lastRead : undefined
  const lines = bytes
    .toString('utf8', known?.bytes.length ?? headerEnd, whole)
    .split('\n')
    .slice(0, -1)
  const inherited = known?.events.length ?? Math.min(parent?.sequence ?? 0, length)
  const events = parent
    ? readJournal(parent.path, options, inherited, [...forks, path]).events
    : [...(known?.events ?? [])]
  const missing = (sequence: number) => unreadable(`damaged: event ${sequence} is missing. Start a new run.`)
  if (Number.isFinite(length) && inherited + lines.length < length) throw missing(inherited + lines.length)
  for (const [index, line] of lines.slice(0, length - inherited).entries()) {
    if (options?.skips.test(line)) continue
    const event = parse(options?.schema ?? recordedEventSchema, line, path, (known?.events.length ?? 0) + index + 2)
    if (event.sequence !== inherited + index) throw missing(inherited + index)
    events.push(event)
  }
  if (isPlain) lastRead = { bytes: bytes.subarray(0, whole), events: [...events] }
  return { parent, events, whole, size: bytes.length }
}

function parse<T>(schema: z.ZodType<T>, line: string, path: string, number: number): T {
  try {
    return schema.parse(JSON.parse(line))
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
    throw new CannotRunError(`${path}:${number} is damaged, so this run cannot be read. Start a new run.\n${cause}`)
  }
}

// Only free text is masked. A masked hash or name of a test would no longer match, so reports mask those as they show them.
const freeText = new Set([
  'agent',
  'answer',
  'assumptions',
  'claim',
  'diff',
  'message',
  'needsPerson',
  'notes',
  'options',
  'problem',
  'prompt',
  'question',
  'reason',
  'request',
  'text',
  'today',
  'whyDead',
  'words',
])

/** An attempt's append-only record, one JSON document a line. */
export class Journal {
  mask: SecretMask = (text) => text
  readonly parent?: ForkPoint
  readonly #file: JournalFile

  /** Starts a journal. With a parent it is a fork, whose past is the parent's first `sequence` events. */
  static create(path: string, parent?: ForkPoint): Journal {
    const from = parent && { path: relative(dirname(path), parent.path), sequence: parent.sequence }
    mkdirSync(dirname(path), { recursive: true })
    const line = JSON.stringify({ type: 'journal', format: journalFormat, parent: from })
    writeFileSync(`${path}.new`, `${line}\n`, { flush: true })
    renameSync(`${path}.new`, path)
    return new Journal(path)
  }

  constructor(readonly path: string) {
    this.#file = readJournal(path)
    this.parent = this.#file.parent
  }

  get events(): readonly RecordedEvent[] {
    return this.#file.events
  }

  /** Adds an event and flushes it. `sequence` is the number of events that the writer knew when it decided. */
  append(event: JournalEvent, sequence: number): RecordedEvent {
    const file = this.#file
    if (sequence !== file.events.length || statSync(this.path).size !== file.size) {
      throw new CannotRunError(`Something else has written to ${this.path}. Stop it, then run \`tieoff resume\`.`)
    }
    const masked = (key: string, value: unknown) => (freeText.has(key) ? this.#masked(value) : value)
    const line = `${JSON.stringify({ sequence, at: new Date().toISOString(), ...event }, masked)}\n`
    const recorded = recordedEventSchema.parse(JSON.parse(line))
    if (file.size > file.whole) truncateSync(this.path, file.whole)
    appendFileSync(this.path, line, { flush: true })
    file.whole += Buffer.byteLength(line)
    file.size = file.whole
    file.events.push(recorded)
    return recorded
  }

  #masked(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#masked(item))
    return typeof value === 'string' ? this.mask(value) : value
  }
}
