import { type AttemptState, comparisonsOf, hasNewAnswers } from '../../../engine/index.js'
import { matchesMaskedOutcome } from '../../../inputs/index.js'
import type { Step } from '../../../plan/index.js'
import type { OpenQuestion } from '../../../store/index.js'

/** A question from `tieoff ask` that has become no check. */
export interface ExaminerQuestion {
  id: string
  text: string
  command: string
  options: string[]
  /** A person's answer in words. */
  words: string | null
  /** What the latest work that has passed gives. Null until the input has run after its step. */
  gives: string | null
  /** Which option that is, from 1. */
  option: number | null
  /** The last of the later steps that changed the result. */
  changedBy: string | null
  whyUnusable: string | null
  /** Whether the plan has gained an answer to it since the run. */
  isAnswered: boolean
}

/** `current` holds the steps as the plan has them now. */
export function summarizeQuestion(state: AttemptState, question: OpenQuestion, current: Step[]): ExaminerQuestion {
  const { id, step, text, command, options, words = null } = question
  const kept = state.kept.map((entry) => entry.step)
  const later = kept.includes(step) ? kept.slice(kept.indexOf(step) + 1) : []
  const results = [step, ...later].flatMap((by) =>
    comparisonsOf(state, by)
      .filter((result) => result.command === command && (by === step || result.isChanged))
      .map((result) => ({ ...result, by })),
  )
  const { after: gives = null, by = step, whyUnusable = null } = results.at(-1) ?? {}
  const option = gives === null ? null : findOption(options, command, gives)
  // The run's words may be masked, so they can differ from the plan's though nobody has changed them.
  const mayHaveNewWords = state.launch.outline.steps.some((asRun) =>
    current.some((now) => now.id === asRun.id && [step, by].includes(now.id) && hasNewAnswers(asRun, now)),
  )
  // A result is pinned to the step that gave it.
  const isAnswered = current
    .flatMap((each) => (each.id === step || each.id === by ? (each.answers ?? []) : []))
    .some(
      (answer) =>
        answer.command === command &&
        (answer.outcomes.length > 0 || (mayHaveNewWords && answer.words !== question.words)),
    )
  const changedBy = by === step ? null : by
  return { id, text, command, options, words, gives, option, changedBy, whyUnusable, isAnswered }
}

function findOption(options: string[], command: string, outcome: string): number | null {
  const index = options.includes(outcome)
    ? options.indexOf(outcome)
    : options.findIndex((option) => matchesMaskedOutcome(option, command, outcome))
  return index === -1 ? null : index + 1
}
