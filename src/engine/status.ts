import { type Failure, type OutlineStep, questionsOf, type Verdict } from '../store/index.js'
import { type AcceptedStatus, type AttemptState, type StepWork, stateOfStep, verdictKey } from './state.js'

/** `pending` is a step that has something left to do, in a run that is under way or was stopped. */
export type Status = AcceptedStatus | 'failed' | 'waiting' | 'blocked' | 'error' | 'pending'

export type Outcome = 'passed' | 'failed' | 'waiting' | 'error'

/** The verdict on a step's work, unless the plan has changed under it. */
export function currentVerdict(state: AttemptState, step: OutlineStep): Verdict | undefined {
  const { grading } = stateOfStep(state, step.id)
  return grading && grading.key === verdictKey(state, step, grading.base, grading.kept) ? grading.verdict : undefined
}

/** The failures that the step itself is to blame for. */
export function newFailures(verdict: Verdict | undefined): Failure[] {
  return verdict?.failures.filter(({ inherited }) => !inherited) ?? []
}

export function hasRepairLeft(state: AttemptState, step: OutlineStep): boolean {
  return stateOfStep(state, step.id).repairs < state.launch.policy.repairs
}

/** Whether the agent must see the work again before it is worth grading. */
export function isSentBack({ rejectionReason, hasNewConflicts = false }: StepWork): boolean {
  return rejectionReason !== undefined || hasNewConflicts
}

/** Whether the agent has something to do on work that has been graded. */
export function needsRound(state: AttemptState, step: OutlineStep, verdict: Verdict): boolean {
  // An agent has to see a new request, unless the checks show that the work meets it already.
  const isMet = verdict.failures.length === 0 && verdict.proof.length > 0 && step.tasks.length === 0
  if (stateOfStep(state, step.id).work?.isRequestChanged && !isMet) return true
  return newFailures(verdict).length > 0 && hasRepairLeft(state, step)
}

/** A step's status as far as it does not depend on the others. */
function ownStatus(state: AttemptState, step: OutlineStep): 'failed' | 'waiting' | 'pending' {
  const { work, pendingRound } = stateOfStep(state, step.id)
  const verdict = currentVerdict(state, step)
  if (!work || !verdict || pendingRound?.call || isSentBack(work) || needsRound(state, step, verdict)) return 'pending'
  const { approval, isRejected, unsettled } = work
  if (verdict.failures.length > 0) return state.launch.policy.afterFailure === 'gate' ? 'failed' : 'pending'
  const questions = questionsOf(verdict)
  const needsPerson = questions.length > 0 || step.tasks.length > 0 || isRejected
  const isDecided = !needsPerson || (approval && questions.every((question) => approval.questions.includes(question)))
  return isDecided && unsettled.length === 0 ? 'pending' : 'waiting'
}

export interface StepStatus {
  step: OutlineStep
  status: Status
  /** The step that keeps a blocked one from starting. */
  blockedBy?: string
}

/** Every step's status, in the plan's order. */
export function stepStatuses(state: AttemptState): StepStatus[] {
  const blockers = new Map<string, string>()
  // The step that keeps every later one from starting.
  let stopper: string | undefined
  return state.launch.outline.steps.map((step) => {
    const kept = state.kept.find((entry) => entry.step === step.id)
    if (kept?.verdict.endsChain) stopper ??= step.id
    if (kept) return { step, status: kept.status }
    const blockedBy = stopper ?? step.buildsOn.map((id) => blockers.get(id)).find((id) => id !== undefined)
    const isHalted = state.halted?.step === step.id
    const status = blockedBy !== undefined ? 'blocked' : isHalted ? 'error' : ownStatus(state, step)
    if (status !== 'pending') blockers.set(step.id, blockedBy ?? step.id)
    const endsChain = step.foundation || isHalted || stateOfStep(state, step.id).grading?.verdict.endsChain
    if (status !== 'pending' && endsChain) stopper ??= blockedBy ?? step.id
    return { step, status, blockedBy }
  })
}

/** The step that the engine takes up next. */
export function pendingStep(state: AttemptState): OutlineStep | undefined {
  return stepStatuses(state).find(({ status }) => status === 'pending')?.step
}

/** `isLive` tells whether a process is still working on the attempt. */
export function runOutcome(state: AttemptState, isLive: boolean): Outcome {
  const statuses = stepStatuses(state).map(({ status }) => status)
  const isUnfinished = statuses.includes('pending')
  if (state.halted || state.voided || (isUnfinished && !state.isAtRest && !isLive && !state.launch.attended))
    return 'error'
  if (statuses.includes('failed')) return 'failed'
  return isUnfinished || statuses.includes('waiting') ? 'waiting' : 'passed'
}
