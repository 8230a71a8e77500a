import { sum } from 'd3-array'
import {
  type AgentLimits,
  addUsage,
  costOf,
  type EventOf,
  type Prices,
  type RecordedEvent,
  type Usage,
} from '../../store/index.js'
import type { EffortColumns } from './row.js'

const roundEventTypes = ['round-started', 'used', 'limited', 'round-abandoned', 'round-ended'] as const
export type RoundEvent = EventOf<(typeof roundEventTypes)[number]>
export const isRoundEvent = (event: RecordedEvent): event is RoundEvent =>
  roundEventTypes.some((type) => type === event.type)

/** One call of the agent. A round takes several if it meets a rate limit or is cut short. */
export interface RecordedCall {
  round: number
  /** The sequence number of its first event. */
  sequence: number
  /** Its `cost` is as much as is known. */
  usage: Usage
  /** Whether it used tokens after it last told a cost. */
  owesCost: boolean
  /** Zero for a call whose work was thrown away. */
  ms: number
}

export function groupIntoCalls(events: RoundEvent[], prices: Prices | undefined): RecordedCall[] {
  const calls: RecordedCall[] = []
  let startedAt = ''
  for (const event of events) {
    const call = calls.at(-1)
    if (event.type === 'round-started') {
      calls.push({ round: event.round, sequence: event.sequence, usage: {}, owesCost: false, ms: 0 })
      startedAt = event.at
    } else if (call && event.type === 'used') {
      call.usage = addUsage(call.usage, event.usage)
      call.owesCost = !prices && event.usage.cost === undefined
    } else if (call && event.type !== 'round-abandoned') call.ms = Date.parse(event.at) - Date.parse(startedAt)
  }
  for (const { usage } of calls) usage.cost = costOf(usage, prices)
  return calls
}

/** Whether the calls' costs add up to all that was spent on their rounds. */
export function isCostKnown(calls: RecordedCall[]): boolean {
  return !calls.some(({ owesCost }) => owesCost) && knownTotal(calls, ({ cost }) => cost) !== null
}

export function effortColumns(events: RoundEvent[], calls: RecordedCall[], limits: AgentLimits): EffortColumns {
  const ended = events.filter((event) => event.type === 'round-ended')
  const last = ended.at(-1)
  const ms = sum(calls, (call) => call.ms)
  return {
    rounds: ended.length,
    ending: last?.ending ?? null,
    testRun: last?.testRun ?? null,
    claimedDone: last?.claimedDone ?? null,
    seconds: last ? ms / 1000 : null,
    timeShare: last ? Math.min(1, ms / (limits.timeoutMs * ended.length)) : null,
    calls: knownTotal(calls, (usage) => usage.calls),
    inputTokens: knownTotal(calls, inputTokens),
    outputTokens: knownTotal(calls, ({ output }) => output),
    cost: isCostKnown(calls) ? knownTotal(calls, ({ cost }) => cost) : null,
  }
}

function inputTokens({ input, cacheRead = 0, cacheWrite = 0 }: Usage): number | undefined {
  return input === undefined ? undefined : input + cacheRead + cacheWrite
}

/** Null unless every round told the amount. */
function knownTotal(calls: RecordedCall[], amountOf: (usage: Usage) => number | undefined): number | null {
  const told = calls.filter(({ usage }) => amountOf(usage) !== undefined)
  if (told.length === 0 || !calls.every(({ round }) => told.some((call) => call.round === round))) return null
  return sum(told, ({ usage }) => amountOf(usage))
}
