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

/** What the plan's examiner has used for a step. The plan's prices are the agent's, so a cost that it reports comes first. */
function examinerUsage(state: AttemptState, step: string): Usage | undefined {
  const used = stateOfStep(state, step).examinerUsage
  return used && { ...used, cost: used.cost ?? costOf(used, state.launch.limits.prices) }
}

/** What the agent and the examiner have used together. */
export function totalSpending(state: AttemptState): Spending {
  const [agent, examiner] = [agentSpending(state), examinerSpending(state)]
  return { usage: addUsage(agent.usage, examiner.usage), isPartial: agent.isPartial || examiner.isPartial }
}

export function examinerSpending(state: AttemptState): Spending {
  const all = [...state.steps.keys()].flatMap((step) => examinerUsage(state, step) ?? [])
  return { usage: all.reduce(addUsage, {}), isPartial: all.some(({ cost }) => cost === undefined) }
}

function agentSpending(state: AttemptState): Spending {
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
  if (isUnpriced(agentSpending(state).usage)) {
    return 'The agent reports tokens but no cost, so the budget cannot be kept. Set `prices` in the plan, then run `tieoff resume`.'
  }
  if (!isBudgetSpent(state)) return undefined
  const { cost = 0 } = totalSpending(state).usage
  return `The budget of ${formatCost(budget)} is spent (${formatCost(cost)}). To go on, run \`tieoff resume --budget USD\` with a higher one.`
}

/** Why the examiner is not called, if the budget says so. Unlike the agent's reasons, these halt nothing. */
export function whyExaminerIsOverBudget(state: AttemptState): string | undefined {
  const { budget } = state.launch.limits
  if (budget === undefined) return undefined
  if (isBudgetSpent(state)) return `The examiner was not called, because the budget of ${formatCost(budget)} is spent.`
  if (!isUnpriced(examinerSpending(state).usage)) return undefined
  return 'The examiner was not called again: it reports tokens but no cost, so the budget cannot be kept. Set `prices` in the plan.'
}

export function isBudgetSpent(state: AttemptState): boolean {
  const { budget } = state.launch.limits
  return budget !== undefined && (totalSpending(state).usage.cost ?? 0) >= budget
}

function isUnpriced({ cost, input, output }: Usage): boolean {
  return cost === undefined && (input !== undefined || output !== undefined)
}
