import { type AttemptState, stateOfStep } from '../../engine/index.js'
import type { Failure } from '../../store/index.js'

/** Times and addresses differ from one grading to the next, though the failure is the same. */
const gistOf = ({ test, message }: Failure) =>
  `${test}\n${message.replace(/\b\d+(\.\d+)? ?m?s\b|\bduration_ms:? [\d.]+|\b0x[\da-f]{6,}\b/gi, '')}`

/** The failures that a repair left exactly as they were, which hints that the check may be wrong, and not the work. */
export function unchangedFailures(state: AttemptState, step: string): Failure[] {
  const { rounds, gradings } = stateOfStep(state, step)
  const repair = rounds.length > 1 ? rounds.at(-1) : undefined
  const before = gradings.findLast(({ sequence }) => repair && sequence < repair.sequence)
  const after = gradings.at(-1)
  if (!before || !after || after === before) return []
  const old = new Set(before.verdict.failures.map(gistOf))
  return after.verdict.failures.filter((failure) => !failure.inherited && old.has(gistOf(failure)))
}
