// What a step's probes and the examiner's open questions showed. None of it bears on a status.

import { type AttemptState, comparisonsOf, resultIdOf, stateOfStep } from '../../../engine/index.js'
import { matchesOutcome } from '../../../inputs/index.js'
import { requestWithoutAnswers } from '../../../plan/index.js'
import type { Comparison, OpenQuestion, OutlineStep } from '../../../store/index.js'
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
}

export interface StepBehaviour {
  /** The inputs whose result the step changed, the most surprising first. */
  changes: BehaviourChange[]
  probes: ProbeTally
  examinerQuestions: ExaminerQuestion[]
}

export function summarizeBehaviour(state: AttemptState, step: OutlineStep): StepBehaviour {
  const results = comparisonsOf(state, step.id).filter(({ owner, questionId }) => owner !== step.id || !questionId)
  const changed = results.filter(({ isChanged }) => isChanged)
  const ordered = orderBySurprise(changed, { id: step.id, request: requestWithoutAnswers(step.request) })
  const own = results.filter(({ owner }) => owner === step.id)
  return {
    changes: ordered.map(({ command, before, after, surprise, owner, questionId, whyUnusable }) => ({
      id: resultIdOf(step.id, { command, after }),
      command,
      before,
      after,
      surprise,
      probeOf: owner === step.id ? null : owner,
      questionId: questionId ?? null,
      whyUnusable: whyUnusable ?? null,
    })),
    probes: { ...tallyProbes(own), problem: findProblem(state, step) },
    examinerQuestions: (step.questions ?? []).map((question) => summarizeQuestion(state, step.id, question)),
  }
}

function tallyProbes(results: Comparison[]): Omit<ProbeTally, 'problem'> {
  const unchanged = results.filter(({ isChanged, whyUnusable }) => !isChanged && whyUnusable === undefined)
  return {
    ran: results.length,
    unchanged: unchanged.length,
    expectedToChange: unchanged.flatMap(({ command, expects }) => (expects === 'change' ? command : [])),
    unsteady: results.flatMap(({ command, whyUnusable: reason }) => (reason === undefined ? [] : { command, reason })),
  }
}

function findProblem(state: AttemptState, { id }: OutlineStep): string | null {
  const { work, examined, compared } = stateOfStep(state, id)
  const problems = [examined, compared].flatMap((event) => (event?.tree === work?.tree && event?.problem) || [])
  return problems.join(' ') || null
}

function summarizeQuestion(state: AttemptState, step: string, question: OpenQuestion): ExaminerQuestion {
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
  return { id, text, command, options, words, gives, option: option || null, changedBy, whyUnusable }
}

function findOption(options: string[], command: string, outcome: string): number {
  if (options.includes(outcome)) return options.indexOf(outcome)
  const exitCode = Number(/(?:^|\n)\(exit (\d+)\)$/.exec(outcome)?.[1] ?? 0)
  return options.findIndex((option) => matchesOutcome(option, { command, outcome, exitCode, stderr: '' }))
}
