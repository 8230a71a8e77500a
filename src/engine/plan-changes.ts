import type { OutlineStep } from '../store/index.js'
import { reopen } from './kept-steps.js'
import { type AttemptState, stateOfStep } from './state.js'

type Keys = OutlineStep['keys']

/**
 * What it means for a step's work that the plan has changed between two launches. Work that meets a new example stands as
 * it is, with its approvals. Only the agent can tell whether it meets an answer in words.
 */
export function applyPlanChanges(state: AttemptState, id: string, old: Keys, keys: Keys): void {
  if (old.request === keys.request && old.checks === keys.checks) return
  const step = stateOfStep(state, id)
  const hasNewWords = keys.words?.some((words) => !old.words?.includes(words)) ?? false
  const isRequestChanged = old.request !== keys.request || hasNewWords
  const areWrittenChecksChanged = (old.written ?? old.checks) !== (keys.written ?? keys.checks)
  const hasNewAnswers = keys.answers !== undefined && keys.answers !== old.answers
  // A conversation that went on would never be given the request as it now reads.
  if (isRequestChanged || hasNewAnswers) step.conversation = undefined
  if (isRequestChanged && step.pendingRound) step.pendingRound.paused = undefined
  reopen(state, id, 'checks')
  const { work } = step
  if (!work) return
  step.repairs = 0
  work.hasNewAnswers ||= hasNewAnswers
  work.hasNewWords ||= hasNewWords
  work.isRequestChanged ||= isRequestChanged
  if (!isRequestChanged && !areWrittenChecksChanged) return
  work.approval = undefined
  step.approvedEdits = []
}
