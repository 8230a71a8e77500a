// Everything that needs a person, in one list, with the greatest risk first.

import { changeCard, type InputCard, questionCard } from './behaviour/cards.js'
import { readCurrentSteps } from './behaviour/current-steps.js'
import type { ExaminerQuestion } from './behaviour/examiner-questions.js'
import type { BehaviourChange } from './behaviour/step-behaviour.js'
import { isSurprising } from './behaviour/surprise.js'
import { type DecisionEvent, isStopped, recallStoppedSteps, type StoppedStep } from './decided-steps.js'
import { describeConsequence, heldUpBy } from './decisions.js'
import type { ReportModel, StepReport } from './report-model.js'
import { nameSteps } from './step-names.js'
import type { StepSummary } from './step-summary.js'
import type { Summary } from './summary.js'
import { statusWithReason } from './wording.js'

/** The greatest first: what can pass wrong work unseen, then what is wrong for all to see, then what is only undecided. */
const risks = [
  'tests-removed',
  'broken-behaviour',
  'conflict',
  'scripts',
  'tests-changed',
  'surprising-behaviour',
  'failed',
  'person-check',
  'question',
  'changed-behaviour',
  'open-question',
] as const
export type Risk = (typeof risks)[number]

/** What became of something that needs nobody any more. */
export interface Settlement {
  label: string
  /** The person's own words. */
  words?: string | undefined
  next: string
}

interface NeedBase {
  step: StepReport
  risk: Risk
  /** How many steps it holds up. */
  holdsUp: number
  settled?: Settlement | undefined
}

/** A step that waits or has failed. `asked` is the step as it stood before any decision. */
export interface StepNeed extends NeedBase {
  kind: 'step'
  asked: StepSummary
  consequence: string
}

export type InputNeed = NeedBase & { card: InputCard } & (
    | { kind: 'change'; change: BehaviourChange }
    | { kind: 'question'; question: ExaminerQuestion }
  )

export type PersonNeed = StepNeed | InputNeed

/** A decision moves nothing in the list: what it settles keeps its place until the run is launched again. */
export function listNeeds(model: ReportModel): PersonNeed[] {
  if (model.within || model.summary.voided) return []
  const stopped = recallStoppedSteps(model)
  const needs = model.steps.flatMap((step) => stepNeed(step, model.summary, stopped.get(step.id)) ?? [])
  return orderByRisk([...needs, ...inputNeeds(model)])
}

/** Of equal risks, the one that holds up more steps comes first, and then the earlier step. */
export function orderByRisk<T extends Pick<PersonNeed, 'risk' | 'holdsUp'>>(needs: T[]): T[] {
  return needs.toSorted((a, b) => risks.indexOf(a.risk) - risks.indexOf(b.risk) || b.holdsUp - a.holdsUp)
}

function stepNeed(step: StepReport, summary: Summary, recalled?: StoppedStep): StepNeed | undefined {
  const isOpen = isStopped(step)
  const asked = isOpen ? step : recalled?.step
  if (!asked) return undefined
  const steps = recalled && !(isOpen && recalled.decision) ? recalled.steps : summary.steps
  const { blocked, resting } = heldUpBy(asked, steps)
  return {
    kind: 'step',
    step,
    asked,
    risk: riskOfStep(asked),
    holdsUp: blocked.length + resting.length,
    consequence: describeConsequence(asked, steps),
    settled: settleStored(step) ?? (isOpen ? undefined : settleStep(step, asked, summary, recalled?.decision)),
  }
}

function riskOfStep({ status, waitsFor, needsApproval }: StepSummary): Risk {
  const kinds = needsApproval?.changes.map(({ kind }) => kind) ?? []
  if (status === 'failed') return 'failed'
  if (kinds.includes('deleted') || kinds.includes('skipped')) return 'tests-removed'
  if (waitsFor === 'conflict' || waitsFor === 'rejection') return 'conflict'
  if (kinds.includes('install') || kinds.includes('other')) return 'scripts'
  if (needsApproval) return 'tests-changed'
  return waitsFor === 'answer' ? 'question' : 'person-check'
}

const whenTakenUp = ({ running }: Summary) => (running ? 'as the run goes on' : 'when you resume')

const decisionLabels = { approved: 'Approved', rejected: 'Sent back', answered: 'Answered' }

function settleStored({ isDecisionStored, decision }: StepReport): Settlement | undefined {
  if (!isDecisionStored || !decision) return undefined
  return { label: decisionLabels[decision], next: 'The run takes it up once its current round or grading ends.' }
}

function settleStep(step: StepReport, asked: StepSummary, summary: Summary, decision?: DecisionEvent) {
  if (!decision) {
    // The rejection of an earlier step took its verdict back. Its edits can be approved all the same.
    const isApprovable = asked.waitsFor === 'edits' && asked.tasks.length === 0 && step.status === 'pending'
    return isApprovable ? undefined : setAside(summary)
  }
  const now = step.status !== 'pending' && describeNow(step)
  const label = decisionLabels[decision.type]
  if (decision.type === 'approved') return { label, next: now || `It goes on ${whenTakenUp(summary)}.` }
  const words = decision.type === 'answered' ? decision.answer : decision.reason
  return { label, words, next: now || `The agent works on it ${whenTakenUp(summary)}.` }
}

function describeNow(step: StepReport): string {
  if (step.status === 'provisional') return `It is provisional until you approve ${nameSteps(step.restsOn)}.`
  return `Its status is now “${statusWithReason(step)}”.`
}

function setAside(summary: Summary): Settlement {
  return { label: 'Set aside', next: `After your decision, this step is looked at again ${whenTakenUp(summary)}.` }
}

function inputNeeds({ steps, state, summary }: ReportModel): InputNeed[] {
  const current = steps.some(({ hasNewAnswers }) => hasNewAnswers) ? readCurrentSteps(state) : []
  const next = `The work is graded by it when you resume${summary.running ? ', after this run has ended' : ''}.`
  // What a failed or blocked step changed is on no branch.
  const delivering = steps.filter(({ status }) => status !== 'failed' && status !== 'blocked')
  return delivering.flatMap((step) => {
    const answers = current.find(({ id }) => id === step.id)?.answers ?? []
    const settle = (isAnswered: boolean, command: string, after: string | null): Settlement | undefined => {
      if (!isAnswered) return step.awaitsRegrading ? setAside(summary) : undefined
      const { outcomes = [], words } = answers.findLast((answer) => answer.command === command) ?? {}
      if (outcomes.length > 1) return { label: 'Any of these will do', words: outcomes.join(' or '), next }
      if (outcomes[0] === after) return { label: 'This result is pinned', next }
      if (outcomes.length === 0) return { label: 'Answered', words, next }
      return { label: 'Another result is required', words: outcomes[0], next }
    }
    const isDue = ({ isAnswered }: { isAnswered: boolean }) => !isAnswered || step.hasNewAnswers
    const changes = step.changes.filter((change) => isSurprising(change) && isDue(change))
    const questions = step.examinerQuestions.filter((question) => question.gives !== null && isDue(question))
    return [
      ...changes.map((change): InputNeed => {
        const settled = settle(change.isAnswered, change.command, change.after)
        const card = changeCard(step.id, { ...change, isAnswered: false })
        return { kind: 'change', step, change, card, risk: riskOfChange(change), holdsUp: 0, settled }
      }),
      ...questions.map((question): InputNeed => {
        const settled = settle(question.isAnswered, question.command, question.gives)
        const risk = question.option === null ? 'changed-behaviour' : 'open-question'
        return { kind: 'question', step, question, card: questionCard(step.id, question), risk, holdsUp: 0, settled }
      }),
    ]
  })
}

function riskOfChange({ surprise }: BehaviourChange): Risk {
  if (surprise === 'now-fails') return 'broken-behaviour'
  return surprise === 'unpredicted' ? 'changed-behaviour' : 'surprising-behaviour'
}
