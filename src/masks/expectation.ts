import { z } from 'zod'
import { maskTypes } from './tokens.js'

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

export const expectationSchema = z.object({ name: z.string(), parts: z.record(z.string(), z.array(line)) })
/** What one case must give. */
export type Expectation = z.infer<typeof expectationSchema>

export function slotsOf(line: ExpectedLine): Slot[] {
  return typeof line === 'string' ? [] : line.filter((piece) => typeof piece !== 'string')
}

/** A line as people read it: `order <uuid 1> at <timestamp>`. */
export function showLine(line: ExpectedLine): string {
  const show = (piece: string | Slot) =>
    typeof piece === 'string' ? piece : `<${piece.mask}${piece.id === undefined ? '' : ` ${piece.id}`}>`
  return typeof line === 'string' ? line : line.map(show).join('')
}
