import { addUsage, costOf, type Usage } from '../store/index.js'
import { type AttemptState, stateOfStep } from './state.js'

export interface Spending {
  /** Its `cost` is the sum of what is known. */
  usage: Usage
  /** Whether some round's cost is unknown. */
  isPartial: boolean
}

/** What a round has used, with its cost at the run's prices if that can be known. */
export function roundUsage(state: AttemptState, step: string, round: number): Usage {
  const used = stateOfStep(state, step).usage.get(round) ?? {}
  return { ...used, cost: costOf(used, state.launch.limits.prices) }
}

export function totalSpending(state: AttemptState): Spending {
  const spending: Spending = { usage: {}, isPartial: false }
  for (const [id, step] of state.steps) {
    spending.isPartial ||= !state.launch.limits.prices && Boolean(step.hasLostCost || step.owesCost)
    for (const round of new Set([...step.rounds.map((ended) => ended.round), ...step.usage.keys()])) {
      const used = roundUsage(state, id, round)
      spending.usage = addUsage(spending.usage, used)
      spending.isPartial ||= used.cost === undefined
    }
  }
  return spending
}

export function formatCost(dollars: number): string {
  return `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 4 : 2)}`
}

/** Why the agent may not be called again, if the budget says so. */
export function whyOverBudget(state: AttemptState): string | undefined {
  const { budget } = state.launch.limits
  if (budget === undefined) return undefined
  const { cost, input, output } = totalSpending(state).usage
  if (cost === undefined && (input !== undefined || output !== undefined)) {
    return 'The agent reports tokens but no cost, so the budget cannot be kept. Set `prices` in the plan, then run `tieoff resume`.'
  }
  if (cost === undefined || cost < budget) return undefined
  return `The budget of ${formatCost(budget)} is spent (${formatCost(cost)}). To go on, run \`tieoff resume --budget USD\` with a higher one.`
}
