import type { JournalEvent } from '../store/index.js'
import { next } from './next.js'
import type { AttemptState } from './state.js'

/** A round that waits for a rate limit is still under way. Its work would be lost if a decision took its base away. */
export function mayTakeDecisions(state: AttemptState): boolean {
  const isPaused = [...state.steps.values()].some(({ pendingRound }) => pendingRound?.paused)
  return !isPaused || next(state)[0]?.kind !== 'call'
}

/** What follows the events with which a live run has taken decisions in. A run that has halted leaves them to its resume. */
export function eventAfterDecisions(state: AttemptState, taken: readonly JournalEvent[]): JournalEvent | undefined {
  const isSteered = taken.some(({ type }) => type !== 'decision-refused')
  return isSteered && !state.halted && !state.voided ? { type: 'rescheduled' } : undefined
}
