import type { StepWork } from './state.js'

/** Why work goes back to the agent, when that is not to repair a failure. */
export type RoundReason = 'answer' | 'rejection' | 'conflict' | 'new-request'

/** `work` is the step's work as the round begins. */
export function reasonForRound(work: StepWork | undefined): RoundReason | undefined {
  if (work?.answer !== undefined) return 'answer'
  if (work?.rejectionReason !== undefined) return 'rejection'
  if (work?.hasNewConflicts) return 'conflict'
  return work?.isRequestChanged ? 'new-request' : undefined
}
