import { sum } from 'd3-array'
import type { Bootstrap, RatioPart } from './bootstrap.js'
import { criticalT } from './student.js'

type Interval = [low: number, high: number] | [null, null]

/** What a figure can be: a share, the difference of two shares, an amount such as a cost, or any number. */
export type FigureKind = 'rate' | 'difference' | 'amount' | 'unbounded'

/** The 95% interval of a ratio, from the parts of two or more clusters. */
export function ratioInterval(kind: FigureKind, value: number, parts: RatioPart[], bootstrap: Bootstrap): Interval {
  if (parts.every((part) => Math.abs(part.sum / part.weight - value) < 1e-9))
    return unanimous(kind, value, parts.length)
  const [critical, error] = [criticalT(parts.length - 1), bootstrap.standardError(parts)]
  if (kind === 'rate') return wilson(value, critical * error)
  // Johnson's correction for skew, on the long side only: taken off the other, it would make one changed attempt significant.
  const skew = (skewness(value, parts) * (2 * critical ** 2 + 1)) / 6
  const [low, high] = [value - (critical - Math.min(0, skew)) * error, value + (critical + Math.max(0, skew)) * error]
  if (kind === 'unbounded') return [low, high]
  return kind === 'amount' ? [Math.max(0, low), high] : [Math.max(-1, low), Math.min(1, high)]
}

/** The skewness of the figure, from that of the clusters' residuals. */
function skewness(value: number, parts: RatioPart[]): number {
  const moment = (power: number) => sum(parts, (part) => (part.sum - value * part.weight) ** power)
  return moment(3) / moment(2) ** 1.5
}

/** Wilson's interval at the sample size that would give this margin. It leans away from 0 and 1, as rates do. */
function wilson(value: number, margin: number): Interval {
  const pull = margin ** 2 / (value * (1 - value))
  const halfWidth = Math.sqrt(margin ** 2 + pull ** 2 / 4)
  return [(value + pull / 2 - halfWidth) / (1 + pull), (value + pull / 2 + halfWidth) / (1 + pull)]
}

/**
 * When all clusters agree, resampling finds no spread, which is not certainty. A share of clusters that differ could
 * have gone unseen, and they could lie anywhere. For a rate of 0 or 1 this is Clopper and Pearson's interval.
 */
function unanimous(kind: FigureKind, value: number, clusters: number): Interval {
  if (kind === 'amount' || kind === 'unbounded') return [null, null]
  const unseen = 1 - 0.025 ** (1 / clusters)
  const least = kind === 'rate' ? 0 : -1
  return [value - (value - least) * unseen, value + (1 - value) * unseen]
}
