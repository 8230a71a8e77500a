import { relative } from 'node:path'
import type { Preflight } from '../grading/index.js'
import type { BenchEstimate } from '../measures/index.js'
import type { PlanProblem } from '../plan/index.js'
import type { Seal } from '../sandbox/index.js'
import { costOf, type PlannedAttempt, type RecordedEvent } from '../store/index.js'
import { roundUsage } from './budget.js'
import { type RoundReason, reasonForRound } from './round-reason.js'
import type { PlannedProject } from './sealed-files.js'
import { type AttemptState, stateOfStep } from './state.js'
import { type Status, stepStatuses } from './status.js'

/** What a run, a benchmark or the miner reports while it works. It is plain data, so it can be sent as JSON. */
export type Progress = ProgressEvent & {
  /** The attempt of a benchmark that it is about. */
  attempt?: PlannedAttempt
}

type ProgressEvent =
  /** What is running just now. `place` says where in the whole job that is. */
  | { type: 'doing'; activity: string; place?: string }
  | { type: 'note'; message: string }
  | { type: 'warning'; message: string }
  /** The plan has been read, with these warnings, and the seal measured. */
  | { type: 'opened'; planPath: string; problems: PlanProblem[]; seal: SealReport }
  | { type: 'preflight'; report: PreflightReport }
  | RecordedProgress
  /** A benchmark is about to call its first agent. */
  | { type: 'planned'; estimate: BenchEstimate }
  /** A benchmark has stopped working on an attempt. `statuses` is absent if the attempt has no journal. */
  | { type: 'attempt-left'; isFinished: boolean; error?: string; statuses?: Status[] }

/** A `Seal`, with no more of its sandbox than the name. */
export type SealReport = Pick<Seal, 'isolation' | 'reason'> & { sandbox: { name: string } }

/** What the start tree shows before any agent is called, and which files are kept from the agent or copied in. */
export interface PreflightReport extends Preflight {
  planPath: string
  sealed: string[]
  copies: string[]
}

/** An event has been added to the journal. */
export interface RecordedProgress {
  type: 'recorded'
  event: RecordedEvent
  /** The step that the event is about. */
  step?: StepProgress
  /** What a `used` event cost, in US dollars. */
  cost?: number
  /** The agent's name, if the round that has ended reported tokens and their cost is unknown. */
  unpricedAgent?: string
}

interface StepProgress {
  /** Its place in the plan, from 1, and how many steps that has. */
  position: number
  total: number
  /** The first line of its request. */
  title: string
  /** Whether its latest work is the agent's, who said that it was done. */
  isClaimedDone: boolean
  /** Given with a verdict, and when the step is kept. */
  status?: Status
  /** Given with the status: the steps that wait for a person, and on whose work this one's was done. */
  restsOn?: string[]
  /** Set when the step is kept on a verdict from before the latest resume. */
  isGradedEarlier?: boolean
  /** Given as a round begins that is neither the first nor a repair. */
  roundReason?: RoundReason
}

export interface ProgressOptions {
  onProgress?: (progress: Progress) => void
  /** Stops the work in good order, with what was done saved. */
  signal?: AbortSignal
}

export function openedProgress({ plan }: PlannedProject, { isolation, reason, sandbox }: Seal): Progress {
  const seal = { isolation, reason, sandbox: { name: sandbox.name } }
  return { type: 'opened', planPath: plan.path, problems: plan.problems, seal }
}

/** The checks of the `merged` steps pass already, as they should, so the report leaves those steps out. */
export function reportPreflight(
  { root, plan, copies }: PlannedProject,
  found: Preflight,
  merged: string[] = [],
): PreflightReport {
  const previews = found.previews.filter(({ step }) => !merged.includes(step.id))
  return { ...found, previews, planPath: plan.path, sealed: [relative(root, plan.path), ...plan.sealed], copies }
}

/** `state` must include the event. */
export function recordedProgress(event: RecordedEvent, state: AttemptState): RecordedProgress {
  if (!('step' in event) || event.step === undefined) return { type: 'recorded', event }
  const { outline, limits, agent } = state.launch
  const { work, rounds, grading } = stateOfStep(state, event.step)
  const index = outline.steps.findIndex(({ id }) => id === event.step)
  const step: StepProgress = {
    position: index + 1,
    total: outline.steps.length,
    title: outline.steps[index]?.request.split('\n')[0] ?? '',
    isClaimedDone: work?.by === 'agent' && rounds.at(-1)?.claimedDone === true,
  }
  const progress: RecordedProgress = { type: 'recorded', event, step }
  const isKept = event.type === 'kept' || event.type === 'kept-provisionally'
  if (isKept || event.type === 'graded') {
    const standing = stepStatuses(state)[index]
    step.status = standing?.status
    step.restsOn = standing?.restsOn
  }
  if (isKept && grading && grading.sequence < state.launch.sequence) step.isGradedEarlier = true
  if (event.type === 'round-started') step.roundReason = reasonForRound(work)
  if (event.type === 'used') progress.cost = costOf(event.usage, limits.prices)
  if (event.type === 'round-ended') {
    const { input, output, cost } = roundUsage(state, event.step, event.round)
    if ((input ?? output) !== undefined && cost === undefined) progress.unpricedAgent = agent
  }
  return progress
}

/** Each step is judged by what it did itself: failures that it inherited count where they began. */
export function attemptLeftProgress(attempt: PlannedAttempt, state: AttemptState | undefined): Progress {
  const error = attempt.error ?? (state?.halted?.stopped ? undefined : state?.halted?.message)
  if (!state) return { type: 'attempt-left', attempt, isFinished: false, error }
  const isBlameless = (id: string) =>
    state.kept.find(({ step }) => step === id)?.verdict.failures.every(({ inherited }) => inherited)
  const statuses = stepStatuses(state).map(({ step, status }) =>
    status === 'failed' && isBlameless(step.id) ? 'verified' : status,
  )
  return { type: 'attempt-left', attempt, isFinished: state.isAtRest && !state.halted, error, statuses }
}
