import { type AttemptState, stateOfStep } from '../../engine/index.js'
import type { Failure } from '../../store/index.js'
import { withoutTimings } from '../../test-results/index.js'

/** Times and addresses differ from one grading to the next, though the failure is the same. */
const signatureOf = ({ test, message }: Failure) =>
  `${test}\n${withoutTimings(message).replace(/\b0x[\da-f]{6,}\b/gi, '')}`

/** The failures that a repair left exactly as they were, which hints that the check may be wrong, and not the work. */
export function unchangedFailures(state: AttemptState, step: string): Failure[] {
  const { rounds, gradings } = stateOfStep(state, step)
  const repair = rounds.length > 1 ? rounds.at(-1) : undefined
  const before = gradings.findLast(({ sequence }) => repair && sequence < repair.sequence)
  const after = gradings.at(-1)
  if (!before || !after || after === before) return []
  const old = new Set(before.verdict.failures.map(signatureOf))
  return after.verdict.failures.filter((failure) => !failure.inherited && old.has(signatureOf(failure)))
}
