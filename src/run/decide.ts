// What a person decides about a step. A live run acts on it after its current action, and any other on `tieoff resume`.
// `seen` is from `seenWork`. With it, the decision is refused if the step is no longer as it was shown.

import { findStep } from '../project/index.js'
import { InputError } from '../support/index.js'
import { hasEditsToApprove, type LoadedStep, whyNotApprovable, whyOnlyByName, withWork } from './decisions/rules.js'
import { submitDecisions } from './decisions/submit-decisions.js'
import type { Run } from './run-folder.js'

interface ApprovalChoice {
  approved: string[]
  /** The waiting steps that `all` passed over, each with a sentence that says what to do. */
  passedOver: { id: string; advice: string }[]
}

export type Approvals = Run & ApprovalChoice

/** Approves the steps, or none of them if one cannot be approved. */
export async function approveSteps(folder: string, typed: string[] | 'all', seen?: string): Promise<Approvals> {
  if (typed.length === 0) throw new InputError('Name the steps to approve, or give --all.')
  if (seen !== undefined && (typed === 'all' || typed.length > 1))
    throw new InputError("--seen names one step's work, so approve that step alone.")
  let choice: ApprovalChoice = { approved: [], passedOver: [] }
  const run = await submitDecisions(folder, (steps) => {
    choice = typed === 'all' ? chooseAll(steps) : chooseNamed(steps, typed)
    return choice.approved.map((step) => ({ step, decision: 'approved', text: '', seen }))
  })
  return { ...run, ...choice }
}

function chooseNamed(steps: LoadedStep[], typed: string[]): ApprovalChoice {
  return { approved: [...new Set(typed.map((name) => findStep(steps, name, ({ id }) => id).id))], passedOver: [] }
}

function chooseAll(steps: LoadedStep[]): ApprovalChoice {
  const isDue = (step: LoadedStep) =>
    step.status === 'waiting' || (step.status === 'pending' && hasEditsToApprove(step))
  const waiting = steps.filter(isDue).map(withWork)
  const passedOver = waiting.flatMap((step) => {
    const advice = whyNotApprovable(step) ?? whyOnlyByName(step)
    return advice ? { id: step.id, advice } : []
  })
  return { approved: waiting.flatMap(({ id }) => (passedOver.some((other) => other.id === id) ? [] : id)), passedOver }
}

export async function rejectStep(folder: string, step: string, reason: string, seen?: string): Promise<Run> {
  if (reason.trim() === '')
    throw new InputError('--reason is empty. Say what is wrong, since the agent is told just that.')
  return await submitDecisions(folder, () => [{ step, decision: 'rejected', text: reason, seen }])
}

export async function answerStep(folder: string, step: string, answer: string, seen?: string): Promise<Run> {
  if (answer.trim() === '')
    throw new InputError('--text is empty. Give your answer, since the agent is told just that.')
  return await submitDecisions(folder, () => [{ step, decision: 'answered', text: answer, seen }])
}
