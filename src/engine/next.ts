import type { Failure, LeftOut, OutlineStep, PreStepResults, TreeId } from '../store/index.js'
import { formatDuration } from '../support/index.js'
import { whyOverBudget } from './budget.js'
import { type AttemptState, baseOf, referenceBefore, type StepWork, stateOfStep, verdictKey } from './state.js'
import { currentVerdict, hasRepairLeft, needsRound, newFailures, pendingStep } from './status.js'

/** Where a step stands: `base` is what it builds on, and `from` is that tree after the step's `prepare`. */
interface At {
  step: string
  base: TreeId
  from: TreeId
  key: string
}

/** What a round is about, besides the request. */
export interface RoundContext {
  /** The policy's addition to the request. */
  instruction?: string
  failures: Failure[]
  rejection?: string
  conflicts: string[]
  /** What each side did, for the conflicts that no markers show. */
  clashes?: Record<string, string>
  leftOut?: LeftOut[]
  /** Whether anyone is there to approve an edit to a test. A benchmark has nobody. */
  hasPerson?: boolean
  /** Whether the workspace holds earlier work on the step. */
  hasWork: boolean
  /** Whether the conversation has had this request, and what has become of its last turn. */
  knowsRequest: boolean
  interruption?: 'paused' | 'undone'
}

export type Action =
  | { kind: 'survey' }
  | { kind: 'abandon'; step: string; base: TreeId; tree: TreeId; round: number }
  | { kind: 'reference'; step: string; base: TreeId }
  | ({ kind: 'prepare' | 'probe' } & At)
  | ({ kind: 'reapply' | 'keep'; work: StepWork } & At)
  | ({ kind: 'call'; tree: TreeId; round: number; brief: RoundContext; conversation?: string; notBefore?: number } & At)
  | ({ kind: 'grade'; work: StepWork; probe: PreStepResults; mayReview: boolean } & At)
  | { kind: 'advise'; step: string; base: TreeId; tree: TreeId }
  | { kind: 'halt'; step: string; message: string }
  | { kind: 'finish' }

export type CallAction = Extract<Action, { kind: 'call' }>

/** Decides what happens next. It depends on the journal alone, so a resume is no different from any other moment. */
export function next(state: AttemptState): Action {
  // An attended round stays open from one process to the next.
  for (const { unfinished } of state.launch.attended ? [] : state.steps.values()) {
    if (unfinished)
      return {
        kind: 'abandon',
        step: unfinished.step,
        base: unfinished.base,
        tree: unfinished.tree,
        round: unfinished.round,
      }
  }
  if (state.halted || state.voided) return { kind: 'finish' }
  for (const { step } of state.launch.outline.audits ? state.kept : []) {
    const { advised, work } = stateOfStep(state, step)
    if (work && advised?.tree !== work.tree) return { kind: 'advise', step, base: work.base, tree: work.tree }
  }
  const step = pendingStep(state)
  if (!step) return { kind: 'finish' }
  if (state.surveyed?.key !== state.launch.outline.settingsKey) return { kind: 'survey' }
  const before = referenceBefore(state, step)
  if (before && !stateOfStep(state, before.id).reference)
    return { kind: 'reference', step: before.id, base: baseOf(state, before) }
  return nextFor(state, step)
}

function nextFor(state: AttemptState, step: OutlineStep): Action {
  const { work, prepared, probes, rejection, conflicts, approval, graded } = stateOfStep(state, step.id)
  const kept = state.kept.map((entry) => entry.step)
  const base = baseOf(state, step)
  const from = prepared?.base === base ? prepared.tree : base
  const at = { step: step.id, base, from, key: verdictKey(state, step, base, kept) }
  if (step.prepares && prepared?.base !== base) return { kind: 'prepare', ...at }
  if (work && work.base !== base) return { kind: 'reapply', work, ...at }
  const probe = probes.get(at.key)
  if (!probe) return { kind: 'probe', ...at }
  if (!work || rejection !== undefined || conflicts.length > 0) return call(state, step, at)

  const verdict = graded?.key === at.key ? currentVerdict(state, step) : undefined
  const isOutdated = verdict?.failures.length === 0 && graded?.rules !== state.launch.rules
  if (!verdict || isOutdated) {
    const isLast = !hasRepairLeft(state, step) || work.by === 'person' || approval !== undefined
    return { kind: 'grade', work, probe, mayReview: isLast && state.launch.policy.afterFailure === 'gate', ...at }
  }
  return needsRound(state, step, verdict) ? call(state, step, at) : { kind: 'keep', work, ...at }
}

function call(state: AttemptState, step: OutlineStep, at: At): Action {
  const { launch, limited, waitedMs } = state
  const own = stateOfStep(state, step.id)
  const objection = whyOverBudget(state)
  if (objection) return { kind: 'halt', step: step.id, message: objection }
  if (limited && waitedMs > launch.limits.maxWaitMs) {
    const limit = formatDuration(launch.limits.maxWaitMs)
    return {
      kind: 'halt',
      step: step.id,
      message: `${limited.message}\nWaiting for that would pass the limit of ${limit}. Run \`tieoff resume\` later.`,
    }
  }
  const paused = own.paused?.base === at.base ? own.paused : undefined
  const previous = launch.policy.conversation === 'continuous' ? state.kept.at(-1)?.step : undefined
  const brief: RoundContext = {
    instruction: launch.policy.instruction,
    failures: newFailures(currentVerdict(state, step)),
    rejection: own.rejection,
    conflicts: own.unsettled,
    clashes: own.clashes,
    leftOut: own.work?.leftOut,
    hasWork: own.work !== undefined,
    knowsRequest: own.conversation !== undefined && own.rounds.length > 0 && !own.isReworded,
    interruption: own.wasUndone ? 'undone' : paused && 'paused',
  }
  return {
    kind: 'call',
    ...at,
    tree: paused?.tree ?? own.work?.tree ?? at.from,
    round: own.rounds.length + 1,
    brief,
    conversation: own.conversation ?? (previous === undefined ? undefined : stateOfStep(state, previous).conversation),
    notBefore: limited && Date.parse(limited.at) + limited.waitMs,
  }
}

/** Whether nothing more can be done until the agent is called. */
export function isAgentDue(state: AttemptState): boolean {
  return next(state).kind === 'call'
}
