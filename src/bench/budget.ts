import { formatCost, type RecordedProgress } from '../engine/index.js'

/** Keeps a whole benchmark to its budget. A round that has begun is finished, since cutting it short would count against the agent. */
export class Budget {
  #unpricedAgent: string | undefined

  constructor(
    private readonly limit: number | undefined,
    /** In US dollars, with each shared round counted once. */
    private spent: number,
  ) {}

  record({ cost = 0, unpricedAgent }: RecordedProgress): void {
    this.spent += cost
    this.#unpricedAgent = unpricedAgent ?? this.#unpricedAgent
  }

  /** Why no agent may be called again. */
  get stopReason(): string | undefined {
    if (this.limit === undefined) return undefined
    if (this.#unpricedAgent)
      return `${this.#unpricedAgent} reports tokens but no cost, so the budget cannot be kept. Set "prices" in a config file, then repeat the command.`
    if (this.spent < this.limit) return undefined
    return `The budget of ${formatCost(this.limit)} is spent (${formatCost(this.spent)}). To go on, repeat the command with a higher --budget.`
  }
}
