import { type Failure, itemsToApprove, type OutlineStep, type Verdict } from '../store/index.js'
import {
  type AcceptedStatus,
  type AttemptState,
  defersToPerson,
  type StepState,
  type StepWork,
  stateOfStep,
  verdictKey,
} from './state.js'

/**
 * `provisional` has passed, and rests on a step that waits for a person. `merged` was done by an earlier run. `pending`
 * has something left to do, in a run that is under way or was stopped.
 */
export type Status = AcceptedStatus | 'merged' | 'provisional' | 'failed' | 'waiting' | 'blocked' | 'error' | 'pending'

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
export function isSentBack(work: StepWork): boolean {
  const { rejectionReason, answer, question, hasNewConflicts = false, isRequestChanged = false } = work
  const isAnswered = answer !== undefined || (question !== undefined && isRequestChanged)
  return rejectionReason !== undefined || hasNewConflicts || isAnswered || work.hasNewWords === true
}

/** The agent's question, for as long as it waits for an answer. */
export function openQuestion({ work }: StepState): string | undefined {
  return work && !isSentBack(work) ? work.question : undefined
}

/** Whether the agent has something to do on work that has been graded. */
export function needsRound(state: AttemptState, step: OutlineStep, verdict: Verdict): boolean {
  // An agent has to see a new request, unless the checks show that the work meets it already.
  const isMet = verdict.failures.length === 0 && verdict.proof.length > 0 && step.tasks.length === 0
  const { work } = stateOfStep(state, step.id)
  if (work?.isRequestChanged && !isMet) return true
  return newFailures(verdict).length > 0 && (hasRepairLeft(state, step) || work?.hasNewAnswers === true)
}

/** Whether a person has yet to decide something about work that has this passing verdict. */
export function awaitsDecision({ work, approvedEdits }: StepState, step: OutlineStep, verdict: Verdict): boolean {
  if (!work || work.unsettled.length > 0) return true
  if ((step.tasks.length > 0 || work.isRejected) && !work.approval) return true
  const approved = [...approvedEdits, ...(work.approval?.items ?? [])]
  return itemsToApprove(verdict).some((item) => !approved.includes(item))
}

/** A step's status as far as it does not depend on the others. */
function ownStatus(state: AttemptState, step: OutlineStep): 'failed' | 'waiting' | 'pending' {
  const stepState = stateOfStep(state, step.id)
  if (openQuestion(stepState) !== undefined) return 'waiting'
  const { work, pendingRound } = stepState
  const verdict = currentVerdict(state, step)
  if (!work || !verdict || pendingRound?.call || isSentBack(work) || needsRound(state, step, verdict)) return 'pending'
  if (verdict.failures.length > 0) return state.launch.policy.afterFailure === 'gate' ? 'failed' : 'pending'
  return awaitsDecision(stepState, step, verdict) ? 'waiting' : 'pending'
}

/** Whether the agent changed no file, in a step that has no check or only such as doing nothing has passed. */
export function hasChangedNothing(state: AttemptState, { id, checks = [], tasks }: OutlineStep): boolean {
  const { work, grading } = stateOfStep(state, id)
  if (!work || work.question !== undefined || work.isRejected) return false
  const hasPassed = grading?.verdict.failures.length === 0
  const showsNothing = checks.every(({ kind }) => hasPassed && (kind === 'example' || kind === 'behaviour'))
  return work.tree === work.base && tasks.length === 0 && showsNothing
}

/** What the steps that build on a waiting one do meanwhile: they wait too, go on without it, or are built on it provisionally. */
export function effectOfWaiting(state: AttemptState, step: OutlineStep): 'blocks' | 'none' | 'provisional' {
  const { outline } = state.launch
  const { work, grading } = stateOfStep(state, step.id)
  if (!defersToPerson(state) || !work || work.question !== undefined || work.isRejected || work.unsettled.length > 0)
    return 'blocks'
  if (hasChangedNothing(state, step)) return 'none'
  const isGate = step.foundation || grading?.verdict.endsChain || (step.tasks.length > 0 && !outline.keepsGoing)
  return isGate ? 'blocks' : 'provisional'
}

export interface StepStatus {
  step: OutlineStep
  status: Status
  /** The step that keeps a blocked one from starting. */
  blockedBy?: string
  /** The steps that wait for a person, and on whose work this one's was done. */
  restsOn: string[]
}

/** Every step's status, in the plan's order. */
export function stepStatuses(state: AttemptState): StepStatus[] {
  const { steps } = state.launch.outline
  const keptSteps = new Map(state.kept.map((entry) => [entry.step, entry]))
  const isUndecided = (step: OutlineStep) =>
    keptSteps.get(step.id)?.isProvisional && ownStatus(state, step) === 'waiting'
  const undecided = steps.filter(isUndecided).map(({ id }) => id)
  const blockers = new Map<string, string>()
  // The step that keeps every later one from starting.
  let stopper: string | undefined
  return steps.map((step) => {
    const { grading } = stateOfStep(state, step.id)
    const restsOn = undecided.filter((id) => grading?.kept.includes(id))
    const kept = keptSteps.get(step.id)
    if (kept?.verdict.endsChain) stopper ??= step.id
    if (kept && !kept.isProvisional) return { step, status: kept.status, restsOn: [] }
    if (undecided.includes(step.id)) return { step, status: 'waiting', restsOn }
    // Once all that it rests on is approved, it only needs a resume.
    if (kept) return { step, status: restsOn.length > 0 ? 'provisional' : 'pending', restsOn }

    const blockedBy = stopper ?? step.buildsOn.map((id) => blockers.get(id)).find((id) => id !== undefined)
    const isHalted = state.halted?.step === step.id
    const status = blockedBy !== undefined ? 'blocked' : isHalted ? 'error' : ownStatus(state, step)
    const isBlocker = status === 'waiting' ? effectOfWaiting(state, step) === 'blocks' : status !== 'pending'
    if (isBlocker) blockers.set(step.id, blockedBy ?? step.id)
    if (isBlocker && (step.foundation || isHalted || grading?.verdict.endsChain)) stopper ??= blockedBy ?? step.id
    return { step, status, blockedBy, restsOn }
  })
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
