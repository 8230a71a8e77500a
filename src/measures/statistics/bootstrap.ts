import { memoize } from '../../support/index.js'
import { seededRandom } from './random.js'

const resamples = 2000

/** A cluster's part in a ratio. */
export interface RatioPart {
  sum: number
  weight: number
}

/** Resamples clusters with replacement. Every measure with as many clusters sees the same draws. */
export class Bootstrap {
  readonly #drawsFor = memoize((size: number) => {
    const random = seededRandom(this.seed)
    return new Uint32Array(resamples * size).map(() => random() * size)
  })

  constructor(readonly seed: number) {}

  /** The standard error of the ratio of all sums to all weights. */
  standardError(parts: RatioPart[]): number {
    const size = parts.length
    const draws = this.#drawsFor(size)
    const sums = Float64Array.from(parts, ({ sum }) => sum)
    const weights = Float64Array.from(parts, ({ weight }) => weight)
    const ratios = new Float64Array(resamples)
    for (let resample = 0; resample < resamples; resample++) {
      let sum = 0
      let weight = 0
      for (let index = resample * size; index < (resample + 1) * size; index++) {
        const drawn = draws[index] ?? 0
        sum += sums[drawn] ?? 0
        weight += weights[drawn] ?? 0
      }
      ratios[resample] = sum / weight
    }
    const mean = ratios.reduce((total, ratio) => total + ratio) / resamples
    const variance = ratios.reduce((total, ratio) => total + (ratio - mean) ** 2, 0) / (resamples - 1)
    // Resampling understates the variance by a factor of (size - 1) / size, which matters with few clusters.
    return Math.sqrt((variance * size) / (size - 1))
  }
}
