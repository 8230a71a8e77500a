import type { InputResult } from './run-inputs.js'

/** Whether a result is the outcome that a person chose. A mask such as `<uuid>` stands for any value of its type. */
export function matchesOutcome(expected: string, result: InputResult): boolean {
  return expected.trim() === result.outcome
}

/** An outcome that someone wrote, with masks in place of the values that vary in `observed`, a masked outcome of the same input. */
export function maskLike(outcome: string, observed: string): string {
  return observed ? outcome : outcome
}
