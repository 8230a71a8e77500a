import type { Observation } from '../observe/output.js'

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
  const races: SpeedComparison[] = []
  const wins = () => races.filter(({ ratio }) => ratio >= least).length
  // Three on one side settle on which side the median lies.
  while (Math.max(wins(), races.length - wins()) <= pairs / 2) {
    const early = races.length % 2 === 1 ? await candidate() : undefined
    const referenceMs = await reference()
    const candidateMs = early ?? (await candidate())
    races.push({ ratio: referenceMs / candidateMs, referenceMs, candidateMs })
  }
  return races.sort((a, b) => a.ratio - b.ratio)[Math.floor(races.length / 2)] as SpeedComparison
}
