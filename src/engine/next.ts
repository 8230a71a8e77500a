import type { OutlineStep, PreStepResults, TreeId } from '../store/index.js'
import { formatDuration } from '../support/index.js'
import { whyOverBudget } from './budget.js'
import type { RoundContext } from './round/prompt.js'
import { type AttemptState, referenceBefore, type StepWork, stateOfStep, targetBase, verdictKey } from './state.js'
import { currentVerdict, hasRepairLeft, isSentBack, needsRound, newFailures, pendingStep } from './status.js'

/** A step on the tree that it builds on. */
interface StepOnBase {
  step: string
  base: TreeId
  /** `base` after the step's own `prepare`, if it has one. */
  prepared: TreeId
  /** See `verdictKey`. */
  key: string
}

export interface CallAction extends StepOnBase {
  kind: 'call'
  /** What the workspace holds as the agent starts. */
  tree: TreeId
  round: number
  roundContext: RoundContext
  conversation?: string
  /** When a rate limit ends. */
  notBefore?: number
}

export interface GradeAction extends StepOnBase {
  kind: 'grade'
  work: StepWork
  probe: PreStepResults
  /** Whether work that passes only with its edits to tests may go to a person. */
  mayReview: boolean
}

export type Action =
  | { kind: 'test-start-tree' }
  | { kind: 'apply-reference'; step: string; base: TreeId }
  | { kind: 'abandon' | 'audit'; step: string; base: TreeId; tree: TreeId }
  | ({ kind: 'prepare' | 'probe' } & StepOnBase)
  | ({ kind: 'reapply' | 'keep'; work: StepWork } & StepOnBase)
  | CallAction
  | GradeAction
  | { kind: 'halt'; step: string; message: string }

/**
 * The actions that are ready, or none when the attempt can go no further. Steps run one at a time, so there is at most
 * one. They depend on the journal alone, so a resume is no different from any other moment. A plain step takes `probe`
 * (run its checks before the work), `call` (the agent), `grade` and `keep` (commit it), and a repair is one more `call`.
 */
export function next(state: AttemptState): Action[] {
  const { attended, outline } = state.launch
  // A call that is still open was killed, unless the run is attended: then it lasts from one process to the next.
  for (const [step, { pendingRound }] of attended ? [] : state.steps) {
    const call = pendingRound?.call
    if (call) return [{ kind: 'abandon', step, base: call.base, tree: call.tree }]
  }
  if (state.halted || state.voided) return []
  for (const { step } of outline.audits ? state.kept : []) {
    const { audit, work } = stateOfStep(state, step)
    if (work && audit?.tree !== work.tree) return [{ kind: 'audit', step, base: work.base, tree: work.tree }]
  }
  const step = pendingStep(state)
  if (!step) return []
  if (state.surveyed?.key !== outline.settingsKey) return [{ kind: 'test-start-tree' }]
  return [nextForStep(state, step)]
}

/** Whether nothing more can be done until the agent is called. */
export function isAgentDue(state: AttemptState): boolean {
  return next(state)[0]?.kind === 'call'
}

function nextForStep(state: AttemptState, step: OutlineStep): Action {
  const before = referenceBefore(state, step)
  if (before && !stateOfStep(state, before.id).reference)
    return { kind: 'apply-reference', step: before.id, base: targetBase(state, before) }

  const stepState = stateOfStep(state, step.id)
  const base = targetBase(state, step)
  const kept = state.kept.map((entry) => entry.step)
  const prepared = stepState.prepared?.base === base ? stepState.prepared.tree : undefined
  const onBase = { step: step.id, base, prepared: prepared ?? base, key: verdictKey(state, step, base, kept) }
  if (step.prepares && !prepared) return { kind: 'prepare', ...onBase }
  if (stepState.work && stepState.work.base !== base) return { kind: 'reapply', work: stepState.work, ...onBase }
  const probe = stepState.probes.get(onBase.key)
  if (!probe) return { kind: 'probe', ...onBase }
  if (stepState.phase === 'no-work' || isSentBack(stepState.work)) return callOrHalt(state, step, onBase)

  const { work, grading } = stepState
  const verdict = grading?.key === onBase.key ? currentVerdict(state, step) : undefined
  const isPassUnderOldRules = verdict?.failures.length === 0 && grading?.rules !== state.launch.rules
  if (!verdict || isPassUnderOldRules) {
    const isLast = !hasRepairLeft(state, step) || work.by === 'person' || work.approval !== undefined
    return { kind: 'grade', work, probe, mayReview: isLast && state.launch.policy.afterFailure === 'gate', ...onBase }
  }
  return needsRound(state, step, verdict) ? callOrHalt(state, step, onBase) : { kind: 'keep', work, ...onBase }
}

function callOrHalt(state: AttemptState, step: OutlineStep, onBase: StepOnBase): Action {
  const message = whyOverBudget(state) ?? whyNoMoreWaiting(state)
  if (message) return { kind: 'halt', step: step.id, message }

  const { launch, limited } = state
  const { work, rounds, pendingRound, conversation, clashes } = stateOfStep(state, step.id)
  const paused = pendingRound?.paused?.base === onBase.base ? pendingRound.paused : undefined
  const previous = launch.policy.conversation === 'continuous' ? state.kept.at(-1)?.step : undefined
  return {
    kind: 'call',
    ...onBase,
    tree: paused?.tree ?? work?.tree ?? onBase.prepared,
    round: rounds.length + 1,
    roundContext: {
      instruction: launch.policy.instruction,
      failures: newFailures(currentVerdict(state, step)),
      rejection: work?.rejectionReason,
      conflicts: work?.unsettled ?? [],
      clashes,
      leftOut: work?.leftOut,
      hasWork: work !== undefined,
      knowsRequest: conversation !== undefined && rounds.length > 0 && !work?.isRequestChanged,
      interruption: pendingRound?.wasUndone ? 'undone' : paused && 'paused',
    },
    conversation: conversation ?? (previous === undefined ? undefined : stateOfStep(state, previous).conversation),
    notBefore: limited && Date.parse(limited.at) + limited.waitMs,
  }
}

function whyNoMoreWaiting({ launch, limited, waitedMs }: AttemptState): string | undefined {
  if (!limited || waitedMs <= launch.limits.maxWaitMs) return undefined
  const limit = formatDuration(launch.limits.maxWaitMs)
  return `${limited.message}\nWaiting for that would pass the limit of ${limit}. Run \`tieoff resume\` later.`
}
