// How events change the list of kept steps, and what that means for the work that stood on them.

import { type EventOf, statusOf } from '../store/index.js'
import { CannotRunError } from '../support/index.js'
import {
  type AttemptState,
  defersToPerson,
  enterPhase,
  isKept,
  isTipProvisional,
  type StepState,
  stateOfStep,
} from './state.js'
import { withDependents, withFollowers } from './step-order.js'

export function applyKept(state: AttemptState, step: StepState, event: EventOf<'kept' | 'kept-provisionally'>): void {
  const { step: id, tree, commit } = event
  const isProvisional = event.type === 'kept-provisionally'
  if (step.phase !== 'graded')
    throw new CannotRunError(`The journal keeps step ${id} without a verdict. Start a new run.`)
  if (isTipProvisional(state) && !isProvisional)
    throw new CannotRunError(`The journal accepts step ${id} on top of work that nobody approved. Start a new run.`)
  const { work, grading } = step
  const status = statusOf(grading.verdict, work.approval !== undefined)
  state.kept.push({ step: id, tree, verdict: grading.verdict, commit, status, isProvisional })
  work.isRequestChanged = false
  work.hasNewAnswers = false
  const planned = state.launch.outline.steps.find((each) => each.id === id)
  work.firstChecksKey ??= planned?.checks?.length === 0 ? '' : planned?.keys.checks
  if (commit) state.commits.set(tree, commit)
  // A step that was tried without this one may have failed for want of it.
  let followers: Set<string> | undefined
  const isFollower = (other: string) => {
    followers ??= withFollowers(state.launch.outline, id)
    return followers.has(other)
  }
  if (work.tree !== work.base) retryFailed(state, (other, kept) => isFollower(other) && !kept.includes(id))
}

export function applySkipped(state: AttemptState, { step, verdict }: EventOf<'skipped'>): void {
  const tree = state.kept.at(-1)?.tree ?? state.started.start.tree
  state.kept.push({ step, tree, verdict, status: 'merged', isProvisional: false })
}

/** Takes a kept step back, and with it all that was kept later: that work comes back to be graded again. */
export function reopen(state: AttemptState, id: string, changing: 'work' | 'checks'): void {
  const index = state.kept.findIndex((kept) => kept.step === id)
  for (const { step: other, status, isProvisional } of index === -1 ? [] : state.kept.splice(index)) {
    const step = stateOfStep(state, other)
    if (step.work) step.work.awaitsRegrading = status !== 'failed' && !isProvisional
    if (isProvisional && other !== id) forgetVerdict(step)
  }
  for (const affected of withDependents(state.launch.outline, id)) {
    const step = stateOfStep(state, affected)
    // A step that changed nothing held nothing back, so its dependents may be kept without it.
    if (!step.work || isKept(state, affected)) continue
    step.work.awaitsRegrading = false
    if (changing === 'checks' || affected === id) continue
    // A dependent's verdict, and what a person checked of it, stood on work that is now changing.
    step.work.approval = undefined
    forgetVerdict(step)
  }
  // A step that failed on top of this one's work may have failed because of it.
  if (changing === 'work') retryFailed(state, (_, kept) => kept.includes(id))
}

/** `isAffected` is given a failed step, and the steps that were kept when it failed. */
function retryFailed(state: AttemptState, isAffected: (id: string, kept: string[]) => boolean): void {
  if (!defersToPerson(state)) return
  for (const [id, step] of state.steps) {
    const hasFailed = step.phase === 'graded' && step.grading.verdict.failures.length > 0
    if (hasFailed && isAffected(id, step.grading.kept)) forgetVerdict(step)
  }
}

function forgetVerdict(step: StepState): void {
  if (step.work) enterPhase(step, { phase: 'ungraded', work: step.work, grading: undefined })
  step.repairs = 0
}
