import { appendFileSync, mkdirSync, renameSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, relative } from 'node:path'
import { CannotRunError } from '../../support/index.js'
import type { SecretMask } from '../secrets/secrets.js'
import { type JournalEvent, type RecordedEvent, recordedEventSchema } from './events.js'
import { journalFormat as format, readJournal } from './read-journal.js'

// Only free text is masked. A masked hash or name of a test would no longer match, so reports mask those as they show them.
const freeText = new Set([
  'agent',
  'claim',
  'diff',
  'message',
  'needsPerson',
  'notes',
  'prompt',
  'reason',
  'request',
  'whyDead',
])

/** An attempt's append-only record, one JSON document a line. */
export class Journal {
  mask: SecretMask = (text) => text
  /** The journal that this one is a fork of, by its absolute path, and how many events they share. */
  readonly parent?: { path: string; sequence: number }
  readonly #events: RecordedEvent[]
  /** Bytes that hold whole lines, and bytes in all: they differ after a torn write. */
  #whole: number
  #size: number

  /** Starts a journal. With a parent it is a fork, whose past is the parent's first `sequence` events. */
  static create(path: string, parent?: { path: string; sequence: number }): Journal {
    const from = parent && { path: relative(dirname(path), parent.path), sequence: parent.sequence }
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(`${path}.new`, `${JSON.stringify({ type: 'journal', format, parent: from })}\n`, { flush: true })
    renameSync(`${path}.new`, path)
    return new Journal(path)
  }

  constructor(readonly path: string) {
    const { parent, events, whole, size } = readJournal(path)
    this.parent = parent
    this.#events = events
    this.#whole = whole
    this.#size = size
  }

  get events(): readonly RecordedEvent[] {
    return this.#events
  }

  /** Adds an event and flushes it. `sequence` is the number of events that the writer knew when it decided. */
  append(event: JournalEvent, sequence: number): RecordedEvent {
    if (sequence !== this.#events.length || statSync(this.path).size !== this.#size) {
      throw new CannotRunError(`Something else has written to ${this.path}. Stop it, then run \`tieoff resume\`.`)
    }
    const masked = (key: string, value: unknown) => (freeText.has(key) ? this.#masked(value) : value)
    const line = `${JSON.stringify({ sequence, at: new Date().toISOString(), ...event }, masked)}\n`
    const recorded = recordedEventSchema.parse(JSON.parse(line))
    if (this.#size > this.#whole) truncateSync(this.path, this.#whole)
    appendFileSync(this.path, line, { flush: true })
    this.#whole += Buffer.byteLength(line)
    this.#size = this.#whole
    this.#events.push(recorded)
    return recorded
  }

  #masked(value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.#masked(item))
    return typeof value === 'string' ? this.mask(value) : value
  }
}
