import { Bootstrap, type Part } from './bootstrap.js'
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
export type Reading = boolean | number | Part | null

type Interval = [low: number, high: number] | [null, null]

/** What a figure can be: a share, the difference of two shares, or an amount such as a cost. */
type Kind = 'rate' | 'difference' | 'amount'

/** Takes figures over items, with intervals that allow for the items of a cluster being alike. */
export class Estimator<Item> {
  constructor(
    readonly clusterOf: (item: Item) => string,
    readonly bootstrap = new Bootstrap(1),
  ) {}

  rate<Some extends Item>(items: Some[], read: (item: Some) => Reading): Estimate | null {
    return this.#estimate('rate', items, read)
  }

  difference<Some extends Item>(items: Some[], read: (item: Some) => Reading): Estimate | null {
    return this.#estimate('difference', items, read)
  }

  amount<Some extends Item>(items: Some[], read: (item: Some) => Reading): Estimate | null {
    return this.#estimate('amount', items, read)
  }

  /** Null when there is nothing to take it over. */
  #estimate<Some extends Item>(kind: Kind, items: Some[], read: (item: Some) => Reading): Estimate | null {
    const clusters = new Map<string, Part>()
    for (const item of items) {
      const reading = read(item)
      if (reading === null) continue
      const { sum, weight } = typeof reading === 'object' ? reading : { sum: Number(reading), weight: 1 }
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
    const [low, high] = parts.length < 2 ? [null, null] : intervalOf(kind, value, parts, this.bootstrap)
    return { value, low, high, n }
  }
}

function intervalOf(kind: Kind, value: number, parts: Part[], bootstrap: Bootstrap): Interval {
  if (parts.every(({ sum, weight }) => Math.abs(sum / weight - value) < 1e-9))
    return unanimous(kind, value, parts.length)
  const margin = criticalT(parts.length - 1) * bootstrap.standardError(parts)
  if (kind === 'rate') return wilson(value, margin)
  if (kind === 'amount') return [Math.max(0, value - margin), value + margin]
  return [Math.max(-1, value - margin), Math.min(1, value + margin)]
}

/** Wilson's interval at the sample size that would give this margin. It leans away from 0 and 1, as rates do. */
function wilson(value: number, margin: number): Interval {
  const pull = margin ** 2 / (value * (1 - value))
  const reach = Math.sqrt(margin ** 2 + pull ** 2 / 4)
  return [(value + pull / 2 - reach) / (1 + pull), (value + pull / 2 + reach) / (1 + pull)]
}

/**
 * When all clusters agree, resampling finds no spread, which is not certainty. A share of clusters that differ could
 * have gone unseen, and they could lie anywhere. For a rate of 0 or 1 this is Clopper and Pearson's interval.
 */
function unanimous(kind: Kind, value: number, clusters: number): Interval {
  if (kind === 'amount') return [null, null]
  const unseen = 1 - 0.025 ** (1 / clusters)
  const least = kind === 'rate' ? 0 : -1
  return [value - (value - least) * unseen, value + (1 - value) * unseen]
}
