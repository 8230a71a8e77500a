import type { OutlineStep } from '../../store/index.js'
import { type AttemptState, stateOfStep } from '../state.js'
import { currentVerdict, newFailures } from '../status.js'
import type { RoundContext } from './prompt.js'

/** What the next round of a step is about. `isPaused` tells whether it goes on after a rate limit. */
export function buildRoundContext(state: AttemptState, step: OutlineStep, isPaused: boolean): RoundContext {
  const { work, rounds, pendingRound, conversation, clashes, answers } = stateOfStep(state, step.id)
  const interruption = isPaused ? 'paused' : undefined
  // An attended run goes on without a new launch, so its journal may be older than `hasPerson`.
  const hasPerson = state.launch.hasPerson === true || state.launch.attended
  const hasOnlyAsked = work?.question !== undefined && work.tree === work.base
  return {
    instruction: state.launch.policy.instruction,
    failures: newFailures(currentVerdict(state, step)),
    rejection: work?.rejectionReason,
    conflicts: work?.unsettled ?? [],
    clashes,
    leftOut: work?.leftOut,
    hasPerson,
    hasWork: work !== undefined && !hasOnlyAsked,
    hasNewAnswers: work?.hasNewAnswers,
    knowsRequest: conversation !== undefined && rounds.length > 0 && !work?.isRequestChanged,
    interruption: pendingRound?.wasUndone ? 'undone' : interruption,
    answers,
    newAnswer: work?.answer,
    hasMoved: hasPerson && work?.tree !== rounds.at(-1)?.tree,
  }
}
