import { type AttemptState, formatCost, stateOfStep } from '../engine/index.js'
import { costOf, type RecordedEvent } from '../store/index.js'

/** Keeps a whole benchmark to its budget. A round that has begun is paid for and graded, since cutting it short would count against the agent. */
export class Budget {
  #unpriced: string | undefined

  constructor(
    private readonly budget: number | undefined,
    /** In US dollars, with each shared round counted once. */
    public spent: number,
  ) {}

  record(event: RecordedEvent, state: AttemptState): void {
    const { prices } = state.launch.limits
    if (event.type === 'used') this.spent += costOf(event.usage, prices) ?? 0
    if (event.type !== 'round-ended') return
    const used = stateOfStep(state, event.step).usage.get(event.round) ?? {}
    if (costOf(used, prices) === undefined && (used.input ?? used.output) !== undefined)
      this.#unpriced = state.launch.agent
  }

  /** Why no agent may be called again. */
  get stopReason(): string | undefined {
    if (this.budget === undefined) return undefined
    if (this.#unpriced)
      return `${this.#unpriced} reports tokens but no cost, so the budget cannot be kept. Set "prices" in a config file, then repeat the command.`
    if (this.spent < this.budget) return undefined
    return `The budget of ${formatCost(this.budget)} is spent (${formatCost(this.spent)}). To go on, repeat the command with a higher --budget.`
  }
}
