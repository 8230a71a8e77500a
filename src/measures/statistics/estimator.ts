import { Bootstrap, type RatioPart } from './bootstrap.js'
import { type FigureKind, ratioInterval } from './interval.js'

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
export type Contribution = boolean | number | RatioPart | null

/** Takes figures over items, with intervals that allow for the items of a cluster being alike. */
export class Estimator<Item> {
  constructor(
    readonly clusterOf: (item: Item) => string,
    readonly bootstrap = new Bootstrap(1),
  ) {}

  rate<Some extends Item>(items: Some[], read: (item: Some) => Contribution): Estimate | null {
    return this.#estimate('rate', items, read)
  }

  difference<Some extends Item>(items: Some[], read: (item: Some) => Contribution): Estimate | null {
    return this.#estimate('difference', items, read)
  }

  amount<Some extends Item>(items: Some[], read: (item: Some) => Contribution): Estimate | null {
    return this.#estimate('amount', items, read)
  }

  unbounded<Some extends Item>(items: Some[], read: (item: Some) => Contribution): Estimate | null {
    return this.#estimate('unbounded', items, read)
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
