import { sum } from 'd3-array'
import { Bootstrap, type RatioPart } from './bootstrap.js'
import { criticalT } from './student.js'

/** A figure and its 95% interval. */
export interface Estimate {
  value: number
  /** Null where the data cannot give an interval. */
  low: number | null
  high: number | null
  /** How many attempts, steps, chains or tests it is taken over. */
  n: number
}

/** An item's part in a figure: a value with a weight of 1, a count out of a total, or null to leave the item out. */
type Contribution = boolean | number | RatioPart | null

/** Takes figures over items, with intervals that allow for the items of a cluster being alike. */
export class Estimator<Item> {
  readonly rate = this.#estimatorOf('rate')
  readonly difference = this.#estimatorOf('difference')
  readonly amount = this.#estimatorOf('amount')
  readonly unbounded = this.#estimatorOf('unbounded')

  constructor(
    readonly clusterOf: (item: Item) => string,
    readonly bootstrap = new Bootstrap(1),
  ) {}

  #estimatorOf(kind: FigureKind) {
    return <Some extends Item>(items: Some[], read: (item: Some) => Contribution) => this.#estimate(kind, items, read)
  }

  /** Null when there is nothing to take it over. */
  #estimate<Some extends Item>(kind: FigureKind, items: Some[], read: (item: Some) => Contribution): Estimate | null {
    const clusters = new Map<string, RatioPart>()
    for (const item of items) {
      const contribution = read(item)
      if (contribution === null) continue
      const { sum, weight } = typeof contribution === 'object' ? contribution : { sum: Number(contribution), weight: 1 }
      const name = this.clusterOf(item)
      const part = clusters.get(name)
      if (part) {
        part.sum += sum
        part.weight += weight
      } else if (weight > 0) clusters.set(name, { sum, weight })
    }
    // By name, so that the order in which attempts were planned does not change the draws.
    const parts = [...clusters].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, part]) => part)
    const n = parts.reduce((total, { weight }) => total + weight, 0)
    if (n === 0) return null
    const value = parts.reduce((total, { sum }) => total + sum, 0) / n
    const [low, high] = parts.length < 2 ? [null, null] : ratioInterval(kind, value, parts, this.bootstrap)
    return { value, low, high, n }
  }
}

type Interval = [low: number, high: number] | [null, null]

/** What a figure can be: a share, the difference of two shares, an amount such as a cost, or any number. */
type FigureKind = 'rate' | 'difference' | 'amount' | 'unbounded'

/** The 95% interval of a ratio, from the parts of two or more clusters. */
function ratioInterval(kind: FigureKind, value: number, parts: RatioPart[], bootstrap: Bootstrap): Interval {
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
