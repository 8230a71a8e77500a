import { appendFileSync, mkdirSync, readFileSync, renameSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, relative, resolve } from 'node:path'
import { z } from 'zod'
import { CannotRunError, messageOf } from '../support/errors.js'
import { type Event, type RecordedEvent, recordedEvent } from './events.js'
import type { Mask } from './secrets.js'

const format = 1

const header = z.object({
  type: z.literal('journal'),
  format: z.number(),
  parent: z.object({ path: z.string(), sequence: z.number() }).optional(),
})

// Only free text is masked: a masked id or hash would no longer match.
const freeText = new Set(['agent', 'claim', 'diff', 'message', 'notes', 'prompt', 'proof', 'reason', 'request', 'test'])

/** An attempt's append-only record, one JSON document a line. */
export class Journal {
  mask: Mask = (text) => text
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
    const bytes = readFileSync(path)
    this.#size = bytes.length
    this.#whole = bytes.lastIndexOf('\n') + 1
    const [first = '', ...lines] = bytes.toString('utf8', 0, this.#whole).split('\n').slice(0, -1)
    const { format: found, parent } = this.#parse(header, first, 1)
    if (found !== format) {
      throw new CannotRunError(`${path} is in format ${found}, and this tieoff reads format ${format}. Upgrade tieoff.`)
    }
    this.parent = parent && { ...parent, path: resolve(dirname(path), parent.path) }
    const past = this.parent ? new Journal(this.parent.path).events.slice(0, this.parent.sequence) : []
    this.#events = [...past, ...lines.map((line, index) => this.#parse(recordedEvent, line, index + 2))]
    const gap = this.#events.findIndex(({ sequence }, index) => sequence !== index)
    if (gap !== -1) throw new CannotRunError(`${path} is damaged: event ${gap} is missing. Start a new run.`)
  }

  get events(): readonly RecordedEvent[] {
    return this.#events
  }

  /** Adds an event and flushes it. `sequence` is the number of events that the writer knew when it decided. */
  append(event: Event, sequence: number): RecordedEvent {
    if (sequence !== this.#events.length || statSync(this.path).size !== this.#size) {
      throw new CannotRunError(`Something else has written to ${this.path}. Stop it, then run \`tieoff resume\`.`)
    }
    const masked = (key: string, value: unknown) => (freeText.has(key) ? this.#masked(value) : value)
    const line = `${JSON.stringify({ sequence, at: new Date().toISOString(), ...event }, masked)}\n`
    const recorded = recordedEvent.parse(JSON.parse(line))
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

  #parse<T>(schema: z.ZodType<T>, line: string, number: number): T {
    try {
      return schema.parse(JSON.parse(line))
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
      throw new CannotRunError(
        `${this.path}:${number} is damaged, so this run cannot be read. Start a new run.\n${cause}`,
      )
    }
  }
}
