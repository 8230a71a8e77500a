import { type StepWork, seenWork, stateOfStep } from '../../engine/index.js'
import type { ReviewAction } from '../../report/index.js'
import { answerStep, approveSteps, type Run, rejectStep } from '../../run/index.js'
import { count, InputError } from '../../support/index.js'
import { unsentComments } from '../notes/index.js'

type StepDecision = Extract<ReviewAction, { action: 'approve' | 'reject' | 'answer' }>

export function findSeenWork({ state }: Run, { step, seen }: { step: string; seen: string }): StepWork {
  const { work } = stateOfStep(state, step)
  if (work && seenWork(state, step) === seen) return work
  throw new InputError(`Step ${step} has changed since you looked, so nothing was done. Look again.`)
}

export async function decide({ folder, state }: Run, action: StepDecision): Promise<string> {
  const { step, seen } = action
  const comments = unsentComments(folder, step, stateOfStep(state, step).work?.firstTree)
  const next = ({ isLive }: Run, then: string) => (isLive ? 'The run will take that up.' : `Resume to ${then}.`)
  if (action.action === 'approve') {
    const run = await approveSteps(folder, [step], seen)
    const unsent = comments.count > 0 ? ` The agent does not get your ${count(comments.count, 'line comment')}.` : ''
    return `Step ${step} is approved. ${next(run, "put it on the run's branch")}${unsent}`
  }
  const typed = action.text.replaceAll('\r\n', '\n').trim()
  if (action.action === 'answer') {
    if (typed === '') throw new InputError('Type your answer first, since the agent is told just that.')
    return `Step ${step} is answered. ${next(await answerStep(folder, step, typed, seen), 'give the agent your answer')}`
  }
  const reason = [typed, comments.text].filter(Boolean).join('\n\n')
  if (reason === '') throw new InputError('Say what is wrong or comment on a line, since the agent is told just that.')
  const run = await rejectStep(folder, step, reason, seen)
  comments.markSent()
  const sent = comments.count > 0 ? `, with ${count(comments.count, 'line comment')}` : ''
  return `Step ${step} is rejected${sent}. ${next(run, 'give the agent your reason')}`
}
