import { formatCost } from '../../engine/index.js'
import type { AgentEstimate, BenchEstimate, EstimateRange } from '../../measures/index.js'
import { clip, count, oneLine } from '../../support/index.js'

const bases = {
  measured: 'as measured here so far',
  given: 'as you gave it',
  assumed: 'a guess: set --round-cost, or run one chain first',
}

const rangeOf = ({ least, most }: EstimateRange, format: (amount: number) => string = String) =>
  least === most ? format(least) : `${format(least)} to ${format(most)}`

/** What a benchmark is about to do. */
export function estimateLines(estimate: BenchEstimate, { withHosts = false } = {}): string[] {
  const { chains, agents, arms, attempts, rounds, cost, spent, budget } = estimate
  const over = attempts.planned - attempts.left
  const money = [
    cost.most === 0 ? 'none' : `about ${rangeOf(cost, formatCost)}`,
    ...(spent > 0 ? [`${formatCost(spent)} spent so far`] : []),
    ...(budget === null
      ? []
      : [`the budget is ${formatCost(budget)}${spent + cost.least > budget ? ', which is too little' : ''}`]),
  ]
  const matrix = `${count(chains, 'chain')} × ${count(agents.length, 'agent')} × ${count(arms.length, 'arm')} (${oneLine(arms.join(', '))})`
  const heading = `${matrix}: ${count(attempts.planned, 'attempt')}${over > 0 ? `, ${over} over already` : ''}`
  if (attempts.left === 0) return [heading]
  return [
    heading,
    `Rounds to play: ${rangeOf(rounds)}${rounds.least === rounds.most ? '' : ', by how many steps fail'}`,
    `Cost: ${money.join('; ')}`,
    ...agents.flatMap((agent) => agentLines(agent, withHosts)),
  ]
}

function agentLines(estimate: AgentEstimate, withHosts: boolean): string[] {
  const { agent, model, version, rounds, roundCost, hosts, lent } = estimate
  const { value, basis } = roundCost
  const name = oneLine([clip(agent, 60), version && `(${version})`, model].filter(Boolean).join(' '))
  const price = basis === 'free' ? 'at no cost' : `at ${formatCost(value)} each, ${bases[basis]}`
  return [
    `  ${name}: ${rangeOf(rounds)} ${rounds.most === 1 ? 'round' : 'rounds'} ${price}`,
    ...(withHosts && hosts.length > 0 ? [`    may reach ${hosts.join(', ')}`] : []),
    ...(lent.length > 0
      ? [`    sees in every attempt, less any chains, results and clones there: ${oneLine(lent.join(', '))}`]
      : []),
  ]
}
