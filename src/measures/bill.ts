import type { Spent } from './results.js'
import { isCostKnown } from './rows/effort.js'
import type { AttemptHistory } from './rows/history.js'

/** Adds an attempt to what a benchmark has spent. Its `inherited` events are charged to the attempt that it forked from. */
export function charge(spent: Spent, { steps }: AttemptHistory, inherited: number): void {
  const isOwn = ({ sequence }: { sequence: number }) => sequence >= inherited
  for (const step of steps) {
    const calls = step.calls.filter(isOwn)
    spent.rounds += step.roundEvents.filter((event) => event.type === 'round-ended' && isOwn(event)).length
    spent.isPartial ||= calls.length > 0 && !isCostKnown(calls)
    for (const { usage } of calls) if (usage.cost !== undefined) spent.cost = (spent.cost ?? 0) + usage.cost
  }
}
