// A page names what it showed, so that a pin or a reply from a stale tab is refused.

import type { Step } from '../plan/index.js'
import type { Question } from '../store/index.js'
import { hashOf, InputError } from '../support/index.js'

/** Without `before`, only the result after the step can be pinned. */
export function seenResult({ command, before, after }: { command: string; before?: string; after: string }): string {
  return hashOf([command, before ?? null, after]).slice(0, 12)
}

export function seenQuestion({ id, text, command, options }: Omit<Question, 'step' | 'today'>): string {
  return hashOf([id, text, command, options]).slice(0, 12)
}

/** A page offers only what is open, so it has not shown the answer that would be replaced. */
export function refuseIfAnswered(step: Step | undefined, command: string): void {
  if (step?.answers?.some((answer) => answer.command === command && answer.outcomes.length > 0))
    throw new InputError(
      `Step ${step.id} has an answer for this input already. To change it, edit the plan, or use \`tieoff answer\` or \`tieoff pin\` without --seen.`,
    )
}
