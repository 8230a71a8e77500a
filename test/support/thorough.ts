import { seeded } from './seeded.js'

/** CI has time for a covering set of the slow cases. `TIEOFF_THOROUGH=1` runs every combination. */
export const isThorough = Boolean(process.env.TIEOFF_THOROUGH)

/** The cases that always run, and those that only a thorough run adds. */
export const covering = (always, more) => (isThorough ? [...always, ...more] : always)

/** fast-check's settings for a slow property: its examples, and then `runs` random cases in a thorough or seeded run. */
export function examplesFirst(examples, runs) {
  const { seed, numRuns } = seeded(runs)
  const isRandom = isThorough || process.env.TIEOFF_SEED || process.env.TIEOFF_FUZZ
  return { seed, examples, numRuns: examples.length + (isRandom ? numRuns : 0), endOnFailure: true }
}
