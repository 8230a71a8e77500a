import type { OutlineStep, PreStepResults, TreeId } from '../store/index.js'
import { formatDuration } from '../support/index.js'
import { whyOverBudget } from './budget.js'
import { isExaminedBeforeGrading, nextProbing, type ProbingAction } from './probes/next-probing.js'
import type { RoundContext } from './round/prompt.js'
import { buildRoundContext } from './round/round-context.js'
import { pendingStep, whyTooManyFailed } from './schedule.js'
import {
  type AttemptState,
  defersToPerson,
  isKept,
  isTipProvisional,
  referenceBefore,
  type StepState,
  type StepWork,
  stateOfStep,
  targetBase,
  tipKey,
} from './state.js'
import { awaitsDecision, currentVerdict, hasRepairLeft, isSentBack, needsRound } from './status.js'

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
  precheck: PreStepResults
  /** Whether work that passes only with its edits to tests may go to a person. */
  mayReview: boolean
  /** Whether a step that has no check and changed nothing may go to a person. */
  mayBeUnchanged: boolean
}

export interface KeepAction extends StepOnBase {
  kind: 'keep'
  work: StepWork
  /** Whether it must stay off the result branch, since it waits for a person or rests on a step that does. */
  isProvisional: boolean
}

export type Action =
  | { kind: 'test-start-tree' }
  | { kind: 'apply-reference'; step: string; base: TreeId }
  | { kind: 'skip'; step: string; base: TreeId; key: string; hasNewChecks: boolean }
  | { kind: 'abandon' | 'audit'; step: string; base: TreeId; tree: TreeId }
  | ({ kind: 'prepare' | 'precheck' } & StepOnBase)
  | ({ kind: 'reapply'; work: StepWork } & StepOnBase)
  | CallAction
  | GradeAction
  | KeepAction
  | ProbingAction
  /** Without a step, no step is the cause, and the untried ones stay `pending`. */
  | { kind: 'halt'; step?: string; message: string }

/**
 * The actions that are ready, or none when the attempt can go no further. Steps run one at a time, so there is at most
 * one. They depend on the journal alone, so a resume is no different from any other moment. A plain step takes `precheck`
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
  const probing = nextProbing(state)
  if (probing) return [probing]
  const step = pendingStep(state)
  if (!step) return []
  if (state.surveyed?.key !== outline.settingsKey) return [{ kind: 'test-start-tree' }]
  // Merged steps come first, so that their checks guard all new work.
  const merged = outline.steps.find(({ id, mergedAs }) => {
    if (!mergedAs || isKept(state, id)) return false
    const { work, prechecks } = stateOfStep(state, id)
    return !work && prechecks.size === 0
  })
  if (!merged) return [nextForStep(state, step)]
  const { id, hasNewChecks = false } = merged
  return [{ kind: 'skip', step: id, base: targetBase(state, merged), key: tipKey(state, merged), hasNewChecks }]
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
  const prepared = stepState.prepared?.base === base ? stepState.prepared.tree : undefined
  const onBase = { step: step.id, base, prepared: prepared ?? base, key: tipKey(state, step) }
  if (step.prepares && !prepared) return { kind: 'prepare', ...onBase }
  if (stepState.work && stepState.work.base !== base) return { kind: 'reapply', work: stepState.work, ...onBase }
  const precheck = stepState.prechecks.get(onBase.key)
  if (!precheck) return { kind: 'precheck', ...onBase }
  if (stepState.phase === 'no-work' || isSentBack(stepState.work)) return callOrHalt(state, step, onBase)

  const { work, grading } = stepState
  const verdict = grading?.key === onBase.key ? currentVerdict(state, step) : undefined
  const isPassUnderOldRules = verdict?.failures.length === 0 && grading?.rules !== state.launch.rules
  if (!verdict || isPassUnderOldRules) {
    if (isExaminedBeforeGrading(state, step)) return { kind: 'examine', step: step.id, base, tree: work.tree }
    // A repair would only tell the agent to undo what the request may call for. A benchmark uses up its repairs first.
    const isLast = !hasRepairLeft(state, step) || work.by === 'person' || work.approval !== undefined
    const mayReview = defersToPerson(state) || (isLast && state.launch.policy.afterFailure === 'gate')
    const mayBeUnchanged = defersToPerson(state) && !isUndoneByRepair(stepState)
    return { kind: 'grade', work, precheck, mayReview, mayBeUnchanged, ...onBase }
  }
  if (needsRound(state, step, verdict)) return callOrHalt(state, step, onBase)
  const isUndecided = verdict.failures.length === 0 && awaitsDecision(stepState, step, verdict)
  return { kind: 'keep', work, isProvisional: isUndecided || isTipProvisional(state), ...onBase }
}

/** An agent that takes all its failing work back has given up. It has not found the request to be met already. */
function isUndoneByRepair({ rounds, gradings }: StepState): boolean {
  const last = rounds.at(-1)
  const verdictBefore = gradings.findLast(({ sequence }) => sequence < (last?.sequence ?? 0))?.verdict
  const hasFailed = (verdictBefore?.failures.length ?? 0) > 0
  return hasFailed && last?.tree === last?.base && rounds.some(({ tree, base }) => tree !== base)
}

function callOrHalt(state: AttemptState, step: OutlineStep, onBase: StepOnBase): Action {
  const message = whyOverBudget(state) ?? whyNoMoreWaiting(state)
  if (message) return { kind: 'halt', step: step.id, message }
  const tooManyFailed = whyTooManyFailed(state, step)
  if (tooManyFailed) return { kind: 'halt', message: tooManyFailed }

  const { launch, limited } = state
  const { work, rounds, pendingRound, conversation } = stateOfStep(state, step.id)
  const paused = pendingRound?.paused?.base === onBase.base ? pendingRound.paused : undefined
  const previous = launch.policy.conversation === 'continuous' ? state.kept.at(-1)?.step : undefined
  return {
    kind: 'call',
    ...onBase,
    tree: paused?.tree ?? work?.tree ?? onBase.prepared,
    round: rounds.length + 1,
    roundContext: buildRoundContext(state, step, paused !== undefined),
    conversation: conversation ?? (previous === undefined ? undefined : stateOfStep(state, previous).conversation),
    notBefore: limited && Date.parse(limited.at) + limited.waitMs,
  }
}

function whyNoMoreWaiting({ launch, limited, waitedMs }: AttemptState): string | undefined {
  if (!limited || waitedMs <= launch.limits.maxWaitMs) return undefined
  const limit = formatDuration(launch.limits.maxWaitMs)
  return `${limited.message}\nWaiting for that would pass the limit of ${limit}. Run \`tieoff resume\` later.`
}
