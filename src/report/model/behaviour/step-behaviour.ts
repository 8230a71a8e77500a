// What a step's probes and the examiner's open questions showed. None of it bears on a status.

import { type AttemptState, comparisonsOf, hasNewAnswers, resultIdOf, stateOfStep } from '../../../engine/index.js'
import { type Answer, requestWithoutAnswers, type Step } from '../../../plan/index.js'
import type { OutlineStep, ProbeComparison } from '../../../store/index.js'
import { type ExaminerQuestion, summarizeQuestion } from './examiner-questions.js'
import { orderBySurprise, type Surprise } from './surprise.js'

/** An input whose result a step changed. */
export interface BehaviourChange {
  /** What `tieoff pin` takes. */
  id: string
  command: string
  before: string
  after: string
  surprise: Surprise
  /** The earlier step that the input was written for. */
  probeOf: string | null
  /** Set when the input is that of the earlier step's open question. */
  questionId: string | null
  /** Why `after` cannot become a check. It completes a sentence that begins with "it". */
  whyUnusable: string | null
  /** Whether the plan, as it now stands, says what the input must give in this step. */
  isAnswered: boolean
}

/** How a step's own probes fared. */
export interface ProbeTally {
  ran: number
  unchanged: number
  /** The commands that the examiner expected the step to change, and that give what they gave before. */
  expectedToChange: string[]
  /** Those that gave no whole, steady result. They do not count as unchanged. */
  unsteady: { command: string; reason: string }[]
  /** Why some probes were not written, or did not run. */
  problem: string | null
}

export interface StepBehaviour {
  /** The inputs whose result the step changed, the most surprising first. */
  changes: BehaviourChange[]
  probes: ProbeTally
  examinerQuestions: ExaminerQuestion[]
  /** Whether the plan has answers for it that the run has not seen. */
  hasNewAnswers: boolean
}

/** `current` holds the steps as the plan has them now. */
export function summarizeBehaviour(state: AttemptState, step: OutlineStep, current: Step[]): StepBehaviour {
  const now = current.find(({ id }) => id === step.id)
  const { changes, probes } = summarizeProbes(comparisonsOf(state, step.id), step, now?.answers)
  return {
    changes,
    probes: { ...probes, problem: findProblem(state, step) },
    examinerQuestions: (step.questions ?? []).map((question) => summarizeQuestion(state, question, current)),
    hasNewAnswers: now !== undefined && hasNewAnswers(step, now),
  }
}

/** What a step's comparisons say, apart from its own open questions. */
export function summarizeProbes(
  all: ProbeComparison[],
  { id: step, request }: Pick<OutlineStep, 'id' | 'request'>,
  answers: Answer[] = [],
): Pick<StepBehaviour, 'changes' | 'probes'> {
  const results = all.filter(({ owner, questionId }) => owner !== step || !questionId)
  const changed = results.filter(({ isChanged }) => isChanged)
  const ordered = orderBySurprise(changed, { id: step, request: requestWithoutAnswers(request) })
  return {
    changes: ordered.map(({ command, before, after, surprise, owner, questionId, whyUnusable }) => ({
      id: resultIdOf(step, { command, after }),
      command,
      before,
      after,
      surprise,
      probeOf: owner === step ? null : owner,
      questionId: questionId ?? null,
      whyUnusable: whyUnusable ?? null,
      isAnswered: answers.some((answer) => answer.command === command && answer.outcomes.length > 0),
    })),
    probes: tallyProbes(results.filter(({ owner }) => owner === step)),
  }
}

function tallyProbes(results: ProbeComparison[]): ProbeTally {
  const unchanged = results.filter(({ isChanged, whyUnusable }) => !isChanged && whyUnusable === undefined)
  return {
    ran: results.length,
    unchanged: unchanged.length,
    expectedToChange: unchanged.flatMap(({ command, expects }) => (expects === 'change' ? command : [])),
    unsteady: results.flatMap(({ command, whyUnusable: reason }) => (reason === undefined ? [] : { command, reason })),
    problem: null,
  }
}

function findProblem(state: AttemptState, { id }: OutlineStep): string | null {
  const { work, examined, compared } = stateOfStep(state, id)
  const problems = [examined, compared].flatMap((event) => (event?.tree === work?.tree && event?.problem) || [])
  return problems.join(' ') || null
}
