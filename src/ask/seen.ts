// A page names what it showed, so that a pin or a reply from a stale tab is refused.

import type { Step } from '../plan/index.js'
import type { Question } from '../store/index.js'
import { hashOf, InputError } from '../support/index.js'

/** Without `before`, only the result after the step can be pinned. */
export function seenResult({ command, before, after }: { command: string; before?: string; after: string }): string {
  return hashOf([command, before ?? null, after]).slice(0, 12)
}

export function seenQuestion(question: Omit<Question, 'step' | 'today'>, words?: string | null): string {
  const { id, text, command, options } = question
  return hashOf([id, text, command, options]).slice(0, 12) + (words ? hashOf(words).slice(0, 6) : '')
}

/** A question that was answered in words stays open, but only for a page that knew of those words. */
export function refuseUnseenQuestion(step: Step, question: Omit<Question, 'step' | 'today'>, seen: string): void {
  const { id, command } = question
  if (!seen.startsWith(seenQuestion(question)))
    throw new InputError(`Question ${id} has changed since you looked, so nothing was saved. Look again.`)
  refuseIfAnswered(step, command)
  const words = step.answers?.findLast((answer) => answer.command === command)?.words
  if (words && seen !== seenQuestion(question, words))
    throw new InputError(
      `Question ${id} has been answered since you looked, so nothing was saved. To replace that answer, use \`tieoff answer\` without --seen.`,
    )
}

/** A page offers only what is open, so it has not shown the answer that would be replaced. */
export function refuseIfAnswered(step: Step | undefined, command: string): void {
  if (step?.answers?.some((answer) => answer.command === command && answer.outcomes.length > 0))
    throw new InputError(
      `Step ${step.id} has an answer for this input already. To change it, edit the plan, or use \`tieoff answer\` or \`tieoff pin\` without --seen.`,
    )
}
