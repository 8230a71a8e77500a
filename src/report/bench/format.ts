import { max, sum } from 'd3-array'
import { formatCost } from '../../engine/index.js'
import type { BenchResults, Comparison, Estimate, GroupName, Measure } from '../../measures/index.js'
import { count, formatDuration, oneLine } from '../../support/index.js'

export type NumberFormat = (amount: number) => string

/** Nothing short of all reads as 100, and nothing above none as 0. */
function hundredths(share: number): string {
  const rounded = Math.round(share * 100)
  if (rounded === 0 && share > 0) return share < 0.001 ? '<0.1' : (share * 100).toFixed(1)
  if (rounded === 100 && share < 1) return share > 0.999 ? '>99.9' : (share * 100).toFixed(1)
  return String(rounded)
}

export const percent: NumberFormat = (share) => `${hundredths(share)}%`
export const points: NumberFormat = (difference) =>
  `${difference > 0 ? '+' : difference < 0 ? '−' : ''}${(Math.abs(difference) * 100).toFixed(difference === 0 ? 0 : 1)}`
export const ratio: NumberFormat = (odds) => `×${odds.toFixed(2)}`
export const amount: NumberFormat = (value) =>
  value.toLocaleString('en-US', { maximumFractionDigits: value < 100 ? 1 : 0 })
export const dollars: NumberFormat = formatCost
export const seconds: NumberFormat = (value) => formatDuration(value * 1000)

/** A value and its interval, ready to show. */
export interface Figure {
  value: string
  interval?: string
  /** The numbers, for drawing. */
  estimate?: Estimate
}

export function figure(measure: Measure | undefined, format: NumberFormat = percent): Figure | undefined {
  if (!measure) return undefined
  const { value, low, high } = measure
  if (low === null || high === null) return { value: format(value), estimate: measure }
  const interval = format === percent ? `${hundredths(low)}–${hundredths(high)}` : `${format(low)} to ${format(high)}`
  return { value: format(value), interval, estimate: measure }
}

export function figureText(shown: Figure | undefined): string {
  return shown ? `${shown.value}${shown.interval ? ` (${shown.interval})` : ''}` : '–'
}

export function agentLabel({ agent, model }: GroupName): string {
  return oneLine(model === null ? agent : `${agent} ${model}`)
}

export function groupLabel(name: GroupName): string {
  return `${agentLabel(name)}, ${oneLine(name.arm)}`
}

/** What is compared, and what the two sides share. */
export function comparisonLabel({ between, a, b }: Comparison): { pair: string; within: string } {
  if (between === 'arms') return { pair: oneLine(`${b.arm} minus ${a.arm}`), within: agentLabel(a) }
  return { pair: `${agentLabel(b)} minus ${agentLabel(a)}`, within: oneLine(a.arm) }
}

export function describeExtent({ groups, spent }: BenchResults): string {
  const finished = sum(groups, (group) => group.attempts)
  const attempts = count(finished, 'finished attempt')
  const chains = count(max(groups, (group) => group.chains) ?? 0, 'chain')
  const repositories = max(groups, (group) => group.repositories) ?? 0
  const cost =
    spent.cost === null ? 'Cost unknown' : `${spent.isPartial ? 'At least ' : ''}${formatCost(spent.cost)} spent`
  return `${attempts} at ${chains} from ${repositories} ${repositories === 1 ? 'repository' : 'repositories'}. ${cost}.`
}
