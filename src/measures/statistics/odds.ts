import { sum } from 'd3-array'
import { listGroups } from '../group-by.js'
import type { Estimate } from './estimator.js'
import { criticalT } from './student.js'

/** One step: how many failures it was built on, and whether it failed. */
export interface ExposedStep {
  cluster: string
  /** The same for every attempt at one step of one chain. It must lie within a cluster to be compared within. */
  stratum: string
  exposure: number
  failed: boolean
}

/** The first derivatives of a log likelihood, and its second ones negated, by intercept (`a`) and slope (`b`). */
interface Derivatives {
  a: number
  b: number
  aa: number
  ab: number
  bb: number
}
type Point = { a: number; b: number }
type Likelihood = (at: Point) => Derivatives

const zero: Derivatives = { a: 0, b: 0, aa: 0, ab: 0, bb: 0 }

/** The factor by which each unit of exposure multiplies the odds of failing, by logistic regression. */
export function oddsRatio(steps: ExposedStep[]): Estimate | null {
  const clusters = listGroups(steps, ({ cluster }) => cluster)
  return maximise(clusters.map(logistic), steps.length)
}

/** The same within each stratum, by conditional logistic regression, so that a hard step explains nothing. */
export function oddsRatioWithinStrata(steps: ExposedStep[]): Estimate | null {
  const varies = (stratum: ExposedStep[], key: 'exposure' | 'failed') =>
    stratum.some((one) => one[key] !== stratum[0]?.[key])
  const strata = listGroups(steps, ({ stratum }) => stratum).filter(
    (all) => varies(all, 'exposure') && varies(all, 'failed'),
  )
  const clusters = listGroups(strata, ([{ cluster }]) => cluster)
  const likelihoods = clusters.map((own) => (at: Point) => total(own.map((stratum) => conditional(stratum, at.b))))
  return maximise(likelihoods, strata.flat().length)
}

function logistic(steps: ExposedStep[]): Likelihood {
  return ({ a, b }) => {
    const sums = { ...zero }
    for (const { exposure, failed } of steps) {
      const chance = 1 / (1 + Math.exp(-a - b * exposure))
      const [residual, variance] = [Number(failed) - chance, chance * (1 - chance)]
      sums.a += residual
      sums.b += residual * exposure
      sums.aa += variance
      sums.ab += variance * exposure
      sums.bb += variance * exposure ** 2
    }
    return sums
  }
}

/** Compares the exposure of the steps that failed with that of every other choice of as many. */
function conditional(stratum: ExposedStep[], slope: number): Derivatives {
  const mean = sum(stratum, ({ exposure }) => exposure) / stratum.length
  const failed = stratum.filter((step) => step.failed)
  // For each number chosen: the choices' total weight, and the weighted sums of their exposure and its square.
  const moments = Array.from({ length: failed.length + 1 }, (_, chosen) => ({ w: Number(chosen === 0), x: 0, xx: 0 }))
  for (const step of stratum) {
    const x = step.exposure - mean
    const odds = Math.exp(slope * x)
    moments.reduceRight((more, fewer) => {
      more.xx += odds * (fewer.xx + 2 * x * fewer.x + x * x * fewer.w)
      more.x += odds * (fewer.x + x * fewer.w)
      more.w += odds * fewer.w
      return fewer
    })
  }
  const { w, x, xx } = moments.at(-1) ?? { w: 1, x: 0, xx: 0 }
  const seen = failed.reduce((soFar, { exposure }) => soFar + exposure - mean, 0)
  // There is no intercept. Giving it a curvature and no gradient holds it at 0.
  return { ...zero, aa: 1, b: seen - x / w, bb: xx / w - (x / w) ** 2 }
}

/** Newton's method. Null where no finite slope fits best, as when every exposed step failed. */
function maximise(clusters: Likelihood[], n: number): Estimate | null {
  let at: Point = { a: 0, b: 0 }
  for (let iteration = 0; iteration < 25; iteration++) {
    const parts = clusters.map((likelihood) => likelihood(at))
    const step = solve(total(parts), total(parts))
    if (!step) return null
    const length = Math.hypot(step.a, step.b)
    if (length < 1e-10) return { value: Math.exp(at.b), ...slopeInterval(at.b, parts), n }
    // A full step can overshoot when some exposures are large.
    at = { a: at.a + step.a / Math.max(1, length), b: at.b + step.b / Math.max(1, length) }
  }
  return null
}

/** From how far the slope would move without each cluster (Mancl and DeRouen), which holds up with few of them. */
function slopeInterval(slope: number, parts: Derivatives[]): Pick<Estimate, 'low' | 'high'> {
  const { aa, ab, bb } = total(parts)
  const moves = parts.map(
    (part) => solve({ aa: aa - part.aa, ab: ab - part.ab, bb: bb - part.bb }, part)?.b ?? Number.NaN,
  )
  const error = Math.hypot(...moves)
  const margin = error > 1e-6 ? criticalT(parts.length - 1) * error : Number.NaN
  const [low, high] = [Math.exp(slope - margin), Math.exp(slope + margin)]
  return Number.isFinite(high) ? { low, high } : { low: null, high: null }
}

function solve({ aa, ab, bb }: Omit<Derivatives, 'a' | 'b'>, { a, b }: Point): Point | undefined {
  const determinant = aa * bb - ab ** 2
  if (!(determinant > 1e-9)) return undefined
  return { a: (bb * a - ab * b) / determinant, b: (aa * b - ab * a) / determinant }
}

function total(parts: Derivatives[]): Derivatives {
  return parts.reduce(
    (x, y) => ({ a: x.a + y.a, b: x.b + y.b, aa: x.aa + y.aa, ab: x.ab + y.ab, bb: x.bb + y.bb }),
    zero,
  )
}
