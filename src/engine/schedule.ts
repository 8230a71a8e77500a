import type { OutlineStep } from '../store/index.js'
import { type AttemptState, defersToPerson, isKept, isTipProvisional, stateOfStep, tipKey } from './state.js'
import { effectOfWaiting, hasChangedNothing, isSentBack, type StepStatus, stepStatuses } from './status.js'
import { prerequisitesOf, withFollowers } from './step-order.js'

/**
 * The step that the engine takes up next. That is the first in the plan with something left to do, but for two things:
 * - Work that has passed on the tip goes first, so that it need not be moved and graded again.
 * - A waiting step is kept provisionally only after all that does not follow it has been tried, so that as much as
 *   possible reaches the result branch without a person.
 */
export function pendingStep(state: AttemptState): OutlineStep | undefined {
  const { outline } = state.launch
  const isOpen = ({ step, status }: StepStatus) =>
    status === 'pending' || (status === 'waiting' && effectOfWaiting(state, step) === 'provisional')
  const unkept = stepStatuses(state).filter(({ step, status }) => status !== 'blocked' && !isKept(state, step.id))
  const open = unkept.filter(isOpen)
  const isOnTip = ({ step }: StepStatus) => hasPassedOnTip(state, step)
  const chooseFrom = (some: StepStatus[]) => some.find(isOnTip) ?? some[0]
  const followersOf = (ids: string[]) =>
    ids.flatMap((id) => [...withFollowers(outline, id)].filter((other) => other !== id))

  const waiting = open.filter(({ status }) => status === 'waiting').map(({ step }) => step.id)
  const provisional = state.kept.filter(({ isProvisional }) => isProvisional).map(({ step }) => step)
  const following = new Set(followersOf([...waiting, ...provisional]))
  const isFree = (each: StepStatus) => each.status === 'pending' && (!following.has(each.step.id) || isOnTip(each))
  // Moving work may cost a conflict, so a waiting step that has no tie to another stays where it is.
  const hasFollower = (id: string) => followersOf([id]).some((other) => unkept.some(({ step }) => step.id === other))
  const isNeeded = ({ step, status }: StepStatus) =>
    status === 'pending' || following.has(step.id) || hasFollower(step.id)

  const free = isTipProvisional(state) ? [] : open.filter(isFree)
  return (chooseFrom(free) ?? chooseFrom(open.filter(isNeeded)) ?? open.find(isOnTip))?.step
}

function hasPassedOnTip(state: AttemptState, step: OutlineStep): boolean {
  const { outline } = state.launch
  const { work, grading } = stateOfStep(state, step.id)
  if (!work || grading?.verdict.failures.length !== 0 || isSentBack(work) || work.isRequestChanged) return false
  const needed = prerequisitesOf(outline, step)
  const isMissing = (other: OutlineStep) =>
    needed.includes(other.id) && !isKept(state, other.id) && !hasChangedNothing(state, other)
  return grading.key === tipKey(state, step) && !outline.steps.some(isMissing)
}

const mostFailuresInARow = 3

/** Failures in a row mostly have one cause, such as a broken tool or login, which every further step would pay for too. */
export function whyTooManyFailed(state: AttemptState, step: OutlineStep): string | undefined {
  const last = state.workedOn.slice(-mostFailuresInARow)
  if (!defersToPerson(state) || last.length < mostFailuresInARow || last.includes(step.id)) return undefined
  const failed = stepStatuses(state).filter((each) => each.status === 'failed' && last.includes(each.step.id))
  if (failed.length < last.length) return undefined
  return `Three steps in a row have failed (${last.join(', ')}), so the run halted before step ${step.id}. Look for a cause that they share, then run \`tieoff resume\` to go on.`
}
