import { type AlignedValues, varies } from './align.js'
import { isBriefTiming, millisecondsOf } from './durations.js'
import type { Slot } from './expectation.js'
import type { TimeSpan } from './output.js'
import { dayMs, formatOf, instantOf, isDateOf, isEpoch, isTimeOfDay, resolutionOf } from './timestamps.js'
import { hasType, maskTypes } from './tokens.js'

/** When each recording ran, and when the work on the first began, with its setup and build. */
export interface RecordingTimes {
  spans: TimeSpan[]
  since: number
}

export const emptyValue = /^(undefined|null|None|nil|NaN|true|false)$/i
const nowRangeMs: [number, number] = [-300_000, 2000]

/** The mask for a value that varied, or that will: today's date and the time of day seldom change within seconds. */
export function slotFor(column: AlignedValues, textBefore: string, times: RecordingTimes): Slot | undefined {
  const [was = ''] = column
  const fits = (type: Slot['mask']) => column.every((value) => hasType(value, type))
  if (!varies(column) && !/\d/.test(was)) return undefined
  if (fits('date') && column.every((value, index) => isDateOf(value, times.spans[index]?.ended ?? 0)))
    return { mask: 'date', was }
  const clock = fits('timestamp') ? clockRule(column, times) : undefined
  if (clock) return { mask: 'timestamp', was, ...clock }
  if (!varies(column))
    return isBriefTiming(textBefore, was)
      ? { mask: fits('number') ? 'number' : 'duration', was, isBrief: true }
      : undefined
  const isAmount = isEpoch(was) || fits('duration')
  const mask = maskTypes.find((type) => type !== 'date' && fits(type) && !(type === 'timestamp' && isAmount))
  // Letters of both cases suggest base 64, whose marks may not have come up yet.
  const isMixed = /[a-z]/.test(column.join()) && /[A-Z]/.test(column.join())
  return mask && { mask: mask === 'id' && isMixed ? 'token' : mask, was }
}

/** How a timestamp follows the clock, so that an expiry that moves from an hour to a day is still a difference. */
function clockRule(column: AlignedValues, { spans, since }: RecordingTimes): Partial<Slot> | undefined {
  const [was = ''] = column
  const resolution = resolutionOf(was)
  const seen = spans.map((span, index) => ({ ...span, at: instantOf(column[index] ?? '', span.ended) }))
  const isFrom = (start: (span: TimeSpan) => number) =>
    seen.every((each) => each.at > start(each) - resolution && each.at <= each.ended + 1000)
  if (isFrom(({ began }) => began)) return { offsetMs: nowRangeMs }
  // It is the time of the checkout, the build or the app's start. In a grading those may lie long before the run.
  if (isFrom(() => since)) return isTimeOfDay(was) ? { offsetMs: nowRangeMs } : { since: since - dayMs }
  if (column.every((value) => hasType(value, 'duration'))) return undefined
  const slackMs = resolution + 1000 + Math.max(...spans.map(({ began, ended }) => ended - began))
  const offsets = seen.map(({ at, began }) => Math.round(at - began))
  const [least, most] = [Math.min(...offsets), Math.max(...offsets)]
  return varies(column) && most - least <= slackMs ? { offsetMs: [least - slackMs, most + slackMs] } : undefined
}

/** Whether a value may stand in a slot, in a run at this time. */
export function accepts(slot: Slot, value: string, { began, ended }: TimeSpan): boolean {
  const { mask, was, since, offsetMs } = slot
  if (value === was) return true
  if (!hasType(value, mask)) return false
  if (slot.isBrief) return millisecondsOf(value) <= ended - began
  if (mask === 'hex' || mask === 'id' || mask === 'token')
    return value.length * 2 >= was.length && !emptyValue.test(value)
  if (mask !== 'date' && mask !== 'timestamp') return true
  if (formatOf(value) !== formatOf(was)) return false
  if (mask === 'date') return isDateOf(value, began) || isDateOf(value, ended)
  const at = instantOf(value, ended + (offsetMs?.[1] ?? 0))
  if (since !== undefined) return at >= since && at <= ended + nowRangeMs[1]
  return offsetMs === undefined || (at >= began + offsetMs[0] && at <= ended + offsetMs[1])
}
