// What a person decides between two launches. Each decision is an event, and `tieoff resume` acts on it.

import {
  type AttemptState,
  isSentBack,
  openQuestion,
  Recorder,
  type Status,
  type StepState,
  type StepWork,
  seenWork,
  stateOfStep,
  stepStatuses,
} from '../engine/index.js'
import { collectSecrets, createRunMask, findStep, reopenProject } from '../project/index.js'
import { itemsToApprove, Store } from '../store/index.js'
import { InputError } from '../support/index.js'
import { recordHandEdits } from './hand-edits.js'
import { lockRun, openJournal, type Run, storePath } from './run-folder.js'

interface LoadedStep {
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

type LoadedWork = LoadedStep & { work: StepWork }

export interface Approvals extends Run {
  approved: string[]
  /** The waiting steps that `all` passed over, each with a sentence that says what to do. */
  passedOver: { id: string; advice: string }[]
}

/** Approves the steps, or none of them if one cannot be approved. */
export async function approveSteps(folder: string, typed: string[] | 'all', seen?: string): Promise<Approvals> {
  if (typed.length === 0) throw new InputError('Name the steps to approve, or give --all.')
  using _lock = lockRun(folder)
  const { recorder, steps, find } = await loadRun(folder)
  const { chosen, passedOver } =
    typed === 'all' ? chooseAll(steps) : { chosen: [...new Set(typed.map(find))].map(withWork), passedOver: [] }
  for (const { id } of chosen) ensureSeen(recorder.state, id, seen)
  const refusal = chosen.map(whyNotApprovable).find((reason) => reason !== undefined)
  if (refusal) throw new InputError(chosen.length > 1 ? `${refusal} Nothing was approved.` : refusal)
  for (const step of chosen) {
    const isNew = step.status === 'waiting' || !step.work.approval || hasEditsToApprove(step)
    if (isNew) recorder.record({ type: 'approved', step: step.id, tree: step.work.tree })
  }
  return { folder, state: recorder.state, isLive: false, approved: chosen.map(({ id }) => id), passedOver }
}

function chooseAll(steps: LoadedStep[]): { chosen: LoadedWork[]; passedOver: Approvals['passedOver'] } {
  const isDue = (step: LoadedStep) =>
    step.status === 'waiting' || (step.status === 'pending' && hasEditsToApprove(step))
  const waiting = steps.filter(isDue).map(withWork)
  const passedOver = waiting.flatMap((step) => {
    const advice = whyNotApprovable(step) ?? whyOnlyByName(step)
    return advice ? { id: step.id, advice } : []
  })
  return { chosen: waiting.filter(({ id }) => !passedOver.some((other) => other.id === id)), passedOver }
}

/** A rejection takes back the verdicts of the steps above it. Their edits may be approved all the same, so that the order of decisions does not matter. */
function hasEditsToApprove({ hasTasks, state: { work, gradings, approvedEdits } }: LoadedStep): boolean {
  const last = gradings.at(-1)
  if (!work || hasTasks || isSentBack(work) || last?.tree !== work.tree || work.approval) return false
  return itemsToApprove({ needsApproval: last.verdict.needsApproval }).some((edit) => !approvedEdits.includes(edit))
}

function whyNotApprovable(step: LoadedWork): string | undefined {
  const { id, status, restsOn, work } = step
  if (openQuestion(step.state) !== undefined)
    return `Step ${id} waits for an answer, not for approval. Give it with \`tieoff answer ${id} --text TEXT\`.`
  // Edits that were taken in earlier have left the step ungraded. It is graded in full before it counts.
  const isAheadOfGrading = status === 'pending' && work.by === 'person'
  const isRepeated = (status === 'pending' || status === 'provisional') && work.approval !== undefined
  if (status === 'waiting' || isAheadOfGrading || isRepeated || hasEditsToApprove(step)) return undefined
  if (status === 'provisional')
    return `Step ${id} needs no approval of its own. It goes on the branch once you approve what it rests on: \`tieoff approve ${restsOn.join(' ')}\`.`
  const advice = ` Approval cannot pass a failed check: mend the work (\`tieoff open ${id}\`) or the check, then resume.`
  return `Step ${id} is ${status}, not waiting for a person.${status === 'failed' ? advice : ''}`
}

/** Approving these would undo a person's own decision, or drop accepted work. */
function whyOnlyByName({ id, work }: LoadedWork): string | undefined {
  const advice = `To approve it all the same, name it: \`tieoff approve ${id}\`.`
  if (work.isRejected) return `You rejected step ${id}, and the agent has changed nothing in it. ${advice}`
  return work.unsettled.length > 0 ? `Step ${id} leaves a conflict with accepted work unsettled. ${advice}` : undefined
}

export async function rejectStep(folder: string, typed: string, reason: string, seen?: string): Promise<Run> {
  if (reason.trim() === '')
    throw new InputError('--reason is empty. Say what is wrong, since the agent is told just that.')
  using _lock = lockRun(folder)
  const { recorder, find } = await loadRun(folder)
  ensureSeen(recorder.state, find(typed).id, seen)
  recorder.record({ type: 'rejected', step: withWork(find(typed)).id, reason })
  return { folder, state: recorder.state, isLive: false }
}

export async function answerStep(folder: string, typed: string, answer: string, seen?: string): Promise<Run> {
  if (answer.trim() === '')
    throw new InputError('--text is empty. Give your answer, since the agent is told just that.')
  using _lock = lockRun(folder)
  const { recorder, find } = await loadRun(folder)
  const { id, status, work } = withWork(find(typed))
  ensureSeen(recorder.state, id, seen)
  if (work.question === undefined) {
    const advice = `To tell the agent something all the same, run \`tieoff reject ${id} --reason TEXT\`.`
    throw new InputError(`Step ${id} is ${status}, and the agent has asked nothing there. ${advice}`)
  }
  recorder.record({ type: 'answered', step: id, answer })
  return { folder, state: recorder.state, isLive: false }
}

/** A run's steps, with what a person has changed in their opened checkouts. */
export async function loadRun(folder: string) {
  const recorder = new Recorder(openJournal(folder))
  const steps = stepStatuses(recorder.state).map(({ step: { id, request, tasks }, status, restsOn }): LoadedStep => {
    return { id, request, status, restsOn, hasTasks: tasks.length > 0, state: stateOfStep(recorder.state, id) }
  })
  const project = await reopenProject(recorder.state)
  const store = new Store(storePath(folder))
  recorder.journal.mask = createRunMask(folder, collectSecrets(project, {}))
  await recordHandEdits({ folder, store, project, recorder })
  return { recorder, project, store, steps, find: (typed: string) => findStep(steps, typed, ({ id }) => id) }
}

export function withWork(step: LoadedStep): LoadedWork {
  const { id, status, state } = step
  if (state.work) return { ...step, work: state.work }
  const lack = status === 'merged' ? 'so this run did no work on it' : 'and has no work yet'
  throw new InputError(`Step ${id} is ${status}, ${lack}. \`tieoff status\` shows where the run stands.`)
}

function ensureSeen(state: AttemptState, id: string, seen: string | undefined): void {
  if (seen !== undefined && seen !== seenWork(state, id))
    throw new InputError(`Step ${id} has changed since you saw it. Look at it again, then decide.`)
}
