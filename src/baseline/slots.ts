import { type Column, varies } from './align.js'
import type { Slot } from './baseline.js'
import { dayMs, formatOf, instantOf, isDateOf, isEpoch, isTimeOfDay, resolutionOf } from './clock.js'
import type { Span } from './reading.js'
import { hasType, maskTypes } from './tokens.js'

/** When each recording ran, and when the work on the first began, with its setup and build. */
export interface Times {
  spans: Span[]
  since: number
}

const nothing = /^(undefined|null|None|nil|NaN|true|false)$/i
// Long random strings are often in base 64, whose marks may not have come up yet.
const longId = 16

/** The mask for a value that varied, or that will: today's date and the time of day seldom change within seconds. */
export function slotFor(column: Column, times: Times): Slot | undefined {
  const [was = ''] = column
  const fits = (type: Slot['mask']) => column.every((value) => hasType(value, type))
  if (!varies(column) && !/\d/.test(was)) return undefined
  if (fits('date') && column.every((value, index) => isDateOf(value, times.spans[index]?.ended ?? 0)))
    return { mask: 'date', was }
  const clock = fits('timestamp') ? clockRule(column, times) : undefined
  if (clock) return { mask: 'timestamp', was, ...clock }
  if (!varies(column)) return undefined
  const mask = maskTypes.find((type) => type !== 'date' && fits(type) && !(type === 'timestamp' && isEpoch(was)))
  return mask && { mask: mask === 'id' && was.length >= longId ? 'token' : mask, was }
}

/** How a timestamp follows the clock, so that an expiry that moves from an hour to a day is still a difference. */
function clockRule(column: Column, { spans, since }: Times): Partial<Slot> | undefined {
  const [was = ''] = column
  const resolution = resolutionOf(was)
  const seen = spans.map((span, index) => ({ ...span, at: instantOf(column[index] ?? '', span.ended) }))
  const slackMs = resolution + 1000 + Math.max(...spans.map(({ began, ended }) => ended - began))
  if (seen.every(({ at, ended }) => at > since - resolution && at <= ended + 1000))
    return isTimeOfDay(was) ? { offsetMs: 0, slackMs } : { since: since - dayMs }
  const offsets = seen.map(({ at, began }) => at - began)
  const isSteady = varies(column) && Math.max(...offsets) - Math.min(...offsets) <= slackMs
  return isSteady ? { offsetMs: Math.round(offsets[0] ?? 0), slackMs } : undefined
}

/** Whether a value may stand in a slot, in a run at this time. */
export function accepts(slot: Slot, value: string, { began, ended }: Span): boolean {
  const { mask, was, since, offsetMs, slackMs = 0 } = slot
  if (value === was) return true
  if (!hasType(value, mask)) return false
  if (mask === 'hex' || mask === 'id' || mask === 'token') return value.length * 2 >= was.length && !nothing.test(value)
  if (mask !== 'date' && mask !== 'timestamp') return true
  if (formatOf(value) !== formatOf(was)) return false
  if (mask === 'date') return isDateOf(value, began) || isDateOf(value, ended)
  const at = instantOf(value, ended + (offsetMs ?? 0))
  if (since !== undefined) return at >= since && at <= ended + 2000
  return offsetMs === undefined || (at - offsetMs >= began - slackMs && at - offsetMs <= ended + slackMs)
}
