import type { Observation } from '../../masks/index.js'

const pairs = 5

/** How long one run of all the cases took. */
export function timeOf(observed: Observation[]): number {
  const [first, last] = [observed[0], observed.at(-1)]
  return Math.max(1, (last?.ended ?? 0) - (first?.began ?? 0))
}

export interface SpeedComparison {
  /** The reference's time divided by the candidate's. */
  ratio: number
  referenceMs: number
  candidateMs: number
}

/** Times both in turn, so that a busy machine slows both, and gives the median pair of five. */
export async function compareSpeed(
  reference: () => Promise<number>,
  candidate: () => Promise<number>,
  least: number,
): Promise<SpeedComparison> {
  const comparisons: SpeedComparison[] = []
  const wins = () => comparisons.filter(({ ratio }) => ratio >= least).length
  // Once three pairs agree, the other two cannot move the median across the limit.
  while (Math.max(wins(), comparisons.length - wins()) <= pairs / 2) {
    const early = comparisons.length % 2 === 1 ? await candidate() : undefined
    const referenceMs = await reference()
    const candidateMs = early ?? (await candidate())
    comparisons.push({ ratio: referenceMs / candidateMs, referenceMs, candidateMs })
  }
  return comparisons.sort((a, b) => a.ratio - b.ratio)[Math.floor(comparisons.length / 2)] as SpeedComparison
}
