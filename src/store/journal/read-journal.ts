import { readFileSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import { CannotRunError, messageOf } from '../../support/index.js'
import { type RecordedEvent, recordedEventSchema } from './events.js'

export const journalFormat = 1

const header = z.object({
  type: z.literal('journal'),
  format: z.number(),
  parent: z.object({ path: z.string(), sequence: z.number() }).optional(),
})

export interface JournalFile {
  /** The journal that this one is a fork of, by its absolute path, and how many events they share. */
  parent?: { path: string; sequence: number }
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

/** Reads a journal, or its first `length` events. A torn last line is dropped. */
export function readJournal(
  path: string,
  options?: JournalReadOptions,
  length = Number.POSITIVE_INFINITY,
  forks: string[] = [],
): JournalFile {
  const bytes = readFileSync(path)
  const whole = bytes.lastIndexOf('\n') + 1
  const [first = '', ...lines] = bytes.toString('utf8', 0, whole).split('\n').slice(0, -1)
  const { format, parent: written } = parse(header, first, path, 1)
  if (format !== journalFormat) {
    throw new CannotRunError(
      `${path} is in format ${format}, and this tieoff reads format ${journalFormat}. Upgrade tieoff.`,
    )
  }
  const parent = written && { ...written, path: resolve(dirname(path), written.path) }
  if (parent && ([...forks, path].includes(parent.path) || !statSync(parent.path, { throwIfNoEntry: false })?.isFile()))
    throw new CannotRunError(
      `${path} is a fork of ${parent.path}, which is gone or damaged. Put it back, or start a new run.`,
    )
  const inherited = Math.min(parent?.sequence ?? 0, length)
  const events = parent ? readJournal(parent.path, options, inherited, [...forks, path]).events : []
  const missing = (sequence: number) =>
    new CannotRunError(`${path} is damaged: event ${sequence} is missing. Start a new run.`)
  if (Number.isFinite(length) && inherited + lines.length < length) throw missing(inherited + lines.length)
  for (const [index, line] of lines.slice(0, length - inherited).entries()) {
    if (options?.skips.test(line)) continue
    const event = parse(options?.schema ?? recordedEventSchema, line, path, index + 2)
    if (event.sequence !== inherited + index) throw missing(inherited + index)
    events.push(event)
  }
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
