import { addUsage, costOf, type Usage } from '../store/index.js'
import type { AttemptState } from './state.js'

export interface Spending {
  /** Its `cost` is the sum of what is known. */
  usage: Usage
  /** Whether some round's cost is unknown. */
  isPartial: boolean
}

export function totalSpending(state: AttemptState): Spending {
  const spending: Spending = { usage: {}, isPartial: false }
  for (const step of state.steps.values()) {
    spending.isPartial ||= !state.launch.limits.prices && Boolean(step.hasLostCost || step.owesCost)
    for (const round of new Set([...step.rounds.map((ended) => ended.round), ...step.usage.keys()])) {
      const used = step.usage.get(round) ?? {}
      const cost = costOf(used, state.launch.limits.prices)
      spending.usage = addUsage(spending.usage, { ...used, cost })
      spending.isPartial ||= cost === undefined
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
