// What a step's probes and the examiner's open questions showed. None of it bears on a status.

import { type AttemptState, comparisonsOf, resultIdOf, stateOfStep } from '../../../engine/index.js'
import { matchesOutcome } from '../../../inputs/index.js'
import { type Answer, requestWithoutAnswers, type Step } from '../../../plan/index.js'
import type { Comparison, OpenQuestion, OutlineStep } from '../../../store/index.js'
import { hashOf } from '../../../support/index.js'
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
  /** Why `after` cannot become a check. */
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

export interface StepBehaviour {
  /** The inputs whose result the step changed, the most surprising first. */
  changes: BehaviourChange[]
  probes: ProbeTally
  examinerQuestions: ExaminerQuestion[]
  /** Whether the plan has answers for it that the run has not seen. */
  hasNewAnswers: boolean
}

/** `current` is the step as the plan has it now. */
export function summarizeBehaviour(state: AttemptState, step: OutlineStep, current?: Step): StepBehaviour {
  const { answers = [], request = '' } = current ?? {}
  const { changes, probes } = summarizeProbes(comparisonsOf(state, step.id), step, answers)
  const isSameRequest = requestWithoutAnswers(request) === requestWithoutAnswers(step.request)
  return {
    changes,
    probes: { ...probes, problem: findProblem(state, step) },
    examinerQuestions: (step.questions ?? []).map((question) => summarizeQuestion(state, step.id, question, answers)),
    hasNewAnswers: answers.length > 0 && isSameRequest && hashOf(request) !== step.keys.request,
  }
}

/** What a step's comparisons say, apart from its own open questions. */
export function summarizeProbes(
  all: Comparison[],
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

function tallyProbes(results: Comparison[]): ProbeTally {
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

function summarizeQuestion(
  state: AttemptState,
  step: string,
  question: OpenQuestion,
  answers: Answer[],
): ExaminerQuestion {
  const { id, text, command, options, words = null } = question
  const kept = state.kept.map((entry) => entry.step)
  const later = kept.includes(step) ? kept.slice(kept.indexOf(step) + 1) : []
  const results = [step, ...later].flatMap((by) =>
    comparisonsOf(state, by)
      .filter((result) => result.command === command && (by === step || result.isChanged))
      .map((result) => ({ ...result, by })),
  )
  const { after: gives = null, by = step, whyUnusable = null } = results.at(-1) ?? {}
  const option = gives === null ? 0 : findOption(options, command, gives) + 1
  const changedBy = by === step ? null : by
  const answer = answers.find((each) => each.command === command)
  const isAnswered = answer !== undefined && (answer.outcomes.length > 0 || answer.words !== question.words)
  return { id, text, command, options, words, gives, option: option || null, changedBy, whyUnusable, isAnswered }
}

function findOption(options: string[], command: string, outcome: string): number {
  if (options.includes(outcome)) return options.indexOf(outcome)
  const exitCode = Number(/(?:^|\n)\(exit (\d+)\)$/.exec(outcome)?.[1] ?? 0)
  return options.findIndex((option) => matchesOutcome(option, { command, outcome, exitCode, stderr: '' }))
}
