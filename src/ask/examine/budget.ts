import { formatCost } from '../../engine/index.js'
import { addUsage, costOf, type Prices, type Usage } from '../../store/index.js'

/** What the calls of one command may spend between them. */
export class SharedBudget {
  #used: Usage = {}
  /** The most that one step has cost. Unknown until one has ended. */
  #costliest: number | undefined
  readonly #running = new Set<Promise<unknown>>()

  constructor(
    readonly limit: number | undefined,
    private readonly prices: Prices | undefined,
  ) {}

  /** With its cost at the plan's prices, if it has any. */
  get usage(): Usage {
    const cost = costOf(this.#used, this.prices)
    return cost === undefined ? this.#used : { ...this.#used, cost }
  }

  /** Why no further call may begin, if that is so. */
  get whySpent(): string | undefined {
    const { cost, input, output } = this.usage
    if (this.limit === undefined) return undefined
    if (cost === undefined && (input ?? output) !== undefined)
      return 'The examiner reports tokens but no cost, so the budget cannot be kept. Set `prices` in the plan, or go without a budget.'
    if (cost === undefined || cost < this.limit) return undefined
    return `The budget of ${formatCost(this.limit)} is spent (${formatCost(cost)}). Run the command again to go on with a new one.`
  }

  /** For an agent that can stop itself. It counts at its own prices, so it is told nothing when the plan sets others. */
  get left(): number | undefined {
    return this.limit === undefined || this.prices ? undefined : Math.max(this.limit - this.#spent, 0.01)
  }

  /**
   * Runs one step's calls. Some agents tell their cost only at the end, so a step waits for those that are running
   * unless the budget has room for them all. `count` gives false once the budget is spent.
   */
  async spend<T>(work: (count: (usage: Usage) => boolean) => Promise<T>): Promise<T> {
    while (!this.#hasRoom) await Promise.race(this.#running)
    let own: Usage = {}
    const result = work((usage) => {
      own = addUsage(own, usage)
      this.#used = addUsage(this.#used, usage)
      return this.#spent < (this.limit ?? Number.POSITIVE_INFINITY)
    })
    const ended: Promise<unknown> = Promise.allSettled([result]).then(() => {
      this.#costliest = Math.max(this.#costliest ?? 0, costOf(own, this.prices) ?? 0)
      this.#running.delete(ended)
    })
    this.#running.add(ended)
    return result
  }

  get #spent(): number {
    return this.usage.cost ?? 0
  }

  get #hasRoom(): boolean {
    if (this.limit === undefined || this.#running.size === 0) return true
    return this.#costliest !== undefined && this.#spent + (this.#running.size + 1) * this.#costliest <= this.limit
  }
}
