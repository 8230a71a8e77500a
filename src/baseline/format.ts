import { z } from 'zod'
import { maskTypes } from './masks/tokens.js'

const slot = z.object({
  mask: z.enum(maskTypes),
  /** What stood here in the first recording. */
  was: z.string(),
  /** Slots with the same number hold the same value. */
  id: z.number().optional(),
  /** A timestamp names this moment or a later one, up to the present. */
  since: z.number().optional(),
  /** Or it lies this many milliseconds from the run: at the least from its start, at the most from its end. */
  offsetMs: z.tuple([z.number(), z.number()]).optional(),
  /** A timing that never varied, and so may be no longer than the run. */
  isBrief: z.boolean().optional(),
})
/** A masked value in a line. */
export type Slot = z.infer<typeof slot>

const line = z.union([z.string(), z.array(z.union([z.string(), slot]))])
export type ExpectedLine = z.infer<typeof line>

const expectation = z.object({ name: z.string(), parts: z.record(z.string(), z.array(line)) })
/** What one case must give. */
export type Expectation = z.infer<typeof expectation>

const inside = z.string().refine((path) => !path.startsWith('/') && !path.split('/').includes('..'))
const content = z.object({ path: inside, text: z.string(), encoding: z.enum(['utf8', 'base64']) })
export type StoredFile = z.infer<typeof content>

const request = z.object({
  name: z.string(),
  /** What later requests call it, to use its response. */
  label: z.string().optional(),
  method: z.string(),
  path: z.string().startsWith('/'),
  headers: z.array(z.tuple([z.string(), z.string()])),
  body: z.string().optional(),
})
export type RecordedRequest = z.infer<typeof request>

const program = z.object({
  /** A program and its arguments. With `requests` it starts the app; with none, one of the plan's services is the app. */
  command: z.array(z.string()),
  /** Files of the project that are put back as they were before it runs. */
  sealed: z.array(content),
})

const spec = program.extend({
  /** The folder to run it in. */
  dir: inside,
  /** One case each. */
  inputs: z.array(content).optional(),
  /** Paths or globs of the files that the command writes. */
  files: z.array(inside),
  requests: z.array(request).optional(),
  service: z.string().optional(),
  skippedHeaders: z.array(z.string()).optional(),
  /** Set when a crash may have been recorded on purpose. */
  allowsErrors: z.boolean().optional(),
  masks: z.array(z.string()),
  /** The reference of a differential check: this command, or the same one, on this commit or on the start tree. */
  against: z.object({ commit: z.string().optional(), ...program.partial().shape }).optional(),
  /** The least that the reference's time, divided by the candidate's, may be. */
  faster: z.number().positive().optional(),
})
/** How to run a baseline's cases. */
export type BaselineSpec = z.infer<typeof spec>

export const baselineSchema = spec.extend({ format: z.literal(1), cases: z.array(expectation).min(1) })
export type Baseline = z.infer<typeof baselineSchema>

export function slotsOf(line: ExpectedLine): Slot[] {
  return typeof line === 'string' ? [] : line.filter((piece) => typeof piece !== 'string')
}

/** A line as people read it: `order <uuid 1> at <timestamp>`. */
export function showLine(line: ExpectedLine): string {
  const show = (piece: string | Slot) =>
    typeof piece === 'string' ? piece : `<${piece.mask}${piece.id === undefined ? '' : ` ${piece.id}`}>`
  return typeof line === 'string' ? line : line.map(show).join('')
}
