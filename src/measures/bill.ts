import type { Journal } from '../store/journal.js'
import type { Spent } from './results.js'
import { callsOf, isCostKnown } from './rows/effort.js'
import type { History } from './rows/history.js'

/** Adds up what a benchmark has spent. A call is charged to the journal that holds it, and not to its forks. */
export class Bill {
  readonly spent: Spent = { cost: null, isPartial: false, rounds: 0 }

  add({ parent }: Journal, { steps, launch }: History): void {
    const { spent } = this
    for (const { calling } of steps) {
      const own = calling.filter(({ sequence }) => sequence >= (parent?.sequence ?? 0))
      const calls = callsOf(own, launch.limits.prices)
      spent.rounds += own.filter(({ type }) => type === 'round-ended').length
      spent.isPartial ||= calls.length > 0 && !isCostKnown(calls)
      for (const { usage } of calls) if (usage.cost !== undefined) spent.cost = (spent.cost ?? 0) + usage.cost
    }
  }
}
