// Whether a decision holds for a step as it stands. These rules serve a decision as it is made, and again as a live run takes it in.

import { quote } from 'shell-quote'
import {
  type AttemptState,
  isSameWork,
  isSentBack,
  openQuestion,
  type Status,
  type StepState,
  type StepWork,
  seenWork,
  stateOfStep,
  stepStatuses,
} from '../../engine/index.js'
import { type EventOf, itemsToApprove, type JournalEvent } from '../../store/index.js'
import { InputError } from '../../support/index.js'

export interface StepDecision {
  step: string
  decision: EventOf<'decision-refused'>['decision']
  /** The reason or the answer. Empty for an approval. */
  text: string
  /** See `seenWork`. Without it, the decision is about whatever work the step has. */
  seen?: string
}

export interface LoadedStep {
  id: string
  /** It names the tasks that are joined in the step, by whose ids it can be found too. */
  request: string
  /** From before a person's edits in an opened checkout were taken in. */
  status: Status
  restsOn: string[]
  /** Whether a check of the step names a person. */
  hasTasks: boolean
  state: StepState
}

export type LoadedWork = LoadedStep & { work: StepWork }

export function loadSteps(state: AttemptState): LoadedStep[] {
  return stepStatuses(state).map(({ step: { id, request, tasks }, status, restsOn }) => {
    return { id, request, status, restsOn, hasTasks: tasks.length > 0, state: stateOfStep(state, id) }
  })
}

export function withWork(step: LoadedStep): LoadedWork {
  const { id, status, state } = step
  if (state.work) return { ...step, work: state.work }
  const lack = status === 'merged' ? 'so this run did no work on it' : 'and has no work yet'
  throw new InputError(`Step ${id} is ${status}, ${lack}. \`tieoff status\` shows where the run stands.`)
}

type Judgement = { refusal?: string; event?: Extract<JournalEvent, { type: StepDecision['decision'] }> }

/** Gives the event to record, or the reason to refuse. A decision that stands already gives neither. */
export function judgeDecision(state: AttemptState, step: LoadedWork, made: StepDecision): Judgement {
  const now = seenWork(state, step.id)
  const { seen = now } = made
  if (isSameWork(seen, now) && isRepeat(step, made)) return {}
  if (seen !== now) return { refusal: describeChange(step, isSameWork(seen, now)) }
  const { id, status, work } = step
  const { decision, text } = made
  if (decision === 'approved') {
    const refusal = whyNotApprovable(step)
    return refusal ? { refusal } : { event: { type: 'approved', step: id, tree: work.tree } }
  }
  if (decision === 'rejected') {
    // The earlier reason may come from another tab, where this one's writer could not see it.
    const earlier = made.seen !== undefined && work.rejectionReason
    return { event: { type: 'rejected', step: id, reason: earlier ? `${earlier}\n\n${text}` : text } }
  }
  if (made.seen !== undefined && work.answer !== undefined)
    return {
      refusal: `Step ${id} has another answer already, so yours was not saved. To replace it, run \`tieoff answer ${quote([id])} --text TEXT\`.`,
    }
  if (work.question !== undefined) return { event: { type: 'answered', step: id, answer: text } }
  const advice = `To tell the agent something all the same, run \`tieoff reject ${quote([id])} --reason TEXT\`.`
  return { refusal: `Step ${id} is ${status}, and the agent has asked nothing there. ${advice}` }
}

function isRepeat({ status, work }: LoadedWork, { decision, text }: StepDecision): boolean {
  if (decision === 'answered') return work.answer === text
  if (decision === 'rejected') return `\n\n${work.rejectionReason ?? ''}\n\n`.includes(`\n\n${text}\n\n`)
  return work.approval !== undefined && ['pending', 'provisional', 'verified'].includes(status)
}

function describeChange({ id, work }: LoadedWork, isSame: boolean): string {
  const other = work.by === 'person' ? 'it now has the edits from its opened checkout' : 'it now has other work'
  const change = isSame ? 'its work was moved onto a new base or graded again, or its plan was edited' : other
  return `Step ${id} is not as you saw it: ${change}. Look at it again in \`tieoff review\` or with \`tieoff diff ${quote([id])}\`, then decide.`
}

/** A rejection takes back the verdicts of the steps above it. Their edits may be approved all the same, so that the order of decisions does not matter. */
export function hasEditsToApprove({ hasTasks, state: { work, gradings, approvedEdits } }: LoadedStep): boolean {
  const last = gradings.at(-1)
  if (!work || hasTasks || isSentBack(work) || last?.tree !== work.tree || work.approval) return false
  return itemsToApprove({ needsApproval: last.verdict.needsApproval }).some((edit) => !approvedEdits.includes(edit))
}

export function whyNotApprovable(step: LoadedWork): string | undefined {
  const { id, status, restsOn, work } = step
  if (openQuestion(step.state) !== undefined)
    return `Step ${id} waits for an answer, not for approval. Give it with \`tieoff answer ${quote([id])} --text TEXT\`.`
  if (work.rejectionReason !== undefined)
    return `Step ${id} was rejected, so it is not waiting for approval. Decide again once the agent has had its round.`
  // Edits that were taken in earlier have left the step ungraded. It is graded in full before it counts.
  const isAheadOfGrading = status === 'pending' && work.by === 'person'
  if (status === 'waiting' || isAheadOfGrading || hasEditsToApprove(step)) return undefined
  if (status === 'provisional')
    return `Step ${id} needs no approval of its own. It goes on the branch once you approve what it rests on: \`tieoff approve ${quote(restsOn)}\`.`
  const advice = ` Approval cannot pass a failed check: mend the work (\`tieoff open ${quote([id])}\`) or the check, then resume.`
  return `Step ${id} is ${status}, not waiting for a person.${status === 'failed' ? advice : ''}`
}

/** Approving these would undo a person's own decision, or drop accepted work. */
export function whyOnlyByName({ id, work }: LoadedWork): string | undefined {
  const advice = `To approve it all the same, name it: \`tieoff approve ${quote([id])}\`.`
  if (work.isRejected) return `You rejected step ${id}, and the agent has changed nothing in it. ${advice}`
  return work.unsettled.length > 0 ? `Step ${id} leaves a conflict with accepted work unsettled. ${advice}` : undefined
}
