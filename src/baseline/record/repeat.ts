import { setTimeout as sleep } from 'node:timers/promises'
import {
  compare,
  type Expectation,
  learnExpectations,
  type Observation,
  overASecondMs,
  UnsteadyOutput,
} from '../../masks/index.js'
import { InputError } from '../../support/index.js'

const [fewestRuns, mostRuns] = [3, 8]

/**
 * Runs the cases at least three times, and across a full second so that any clock has moved. Cases that are quick get
 * more runs in that time, which tells noise from values better.
 */
export async function recordRepeatedly(
  run: (runIndex: number) => Promise<Observation[]>,
  since: number,
): Promise<{ cases: Expectation[]; recordings: Observation[][] }> {
  const recordings = [await run(0)]
  const later = (recordings[0]?.at(-1)?.ended ?? 0) + overASecondMs
  for (let isLate = false; !isLate || recordings.length < fewestRuns; ) {
    if (recordings.length === mostRuns - 1) await sleep(Math.max(0, later - Date.now()))
    isLate = Date.now() >= later || recordings.length === mostRuns - 1
    recordings.push(await run(recordings.length))
  }
  try {
    const cases = learnExpectations(recordings, since)
    const mismatch = recordings.flatMap((observed) => compare(cases, observed)).find(({ failure }) => failure)
    if (mismatch) throw new UnsteadyOutput(`${mismatch.name && `${mismatch.name}: `}${mismatch.failure}`)
    return { cases, recordings }
  } catch (error) {
    if (!(error instanceof UnsteadyOutput)) throw error
    throw new InputError(
      `The recordings differ by more than noise. ${error.message}\nMake the output steady (sort it, or fix a seed), or hide that part with --mask.`,
    )
  }
}
