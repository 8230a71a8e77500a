import type { KeptStep } from '../grading/index.js'
import type { Isolation } from '../sandbox/index.js'
import type { EventOf, LeftOut, OutlineStep, PreStepResults, Probe, TreeId, Usage } from '../store/index.js'
import { hashOf } from '../support/index.js'

export type AcceptedStatus = 'verified' | 'no-regressions'

/** A step is in one of three phases. Whether it has been kept as well is for `AttemptState.kept` to say. */
export type StepState = StepPhase & StepHistory

export type StepPhase =
  | { phase: 'no-work'; work: undefined; grading: undefined }
  | { phase: 'ungraded'; work: StepWork; grading: undefined }
  | { phase: 'graded'; work: StepWork; grading: StepGrading }

/** The latest work on a step. New work replaces it whole, and so ends every decision that was made about it. */
export interface StepWork {
  /** The tree that the work was done on. It is pinned: only a `reapplied` event moves the work to another. */
  base: TreeId
  tree: TreeId
  /** The tree as it was made. It names the work on any base, so comments on lines are bound to it. */
  firstTree: TreeId
  by: 'agent' | 'person'
  at: string
  leftOut?: LeftOut[]
  /** The hash of the checks under which it was first kept. Its commit names these, and so stays the same when they change. */
  firstChecksKey?: string
  /** A person approved it, and was shown these of `itemsToApprove`. */
  approval?: { items: string[] }
  /** What the agent asked in place of finishing. Such work is not graded. */
  question?: string
  /** Whether a person rejected this very tree, now or before a round that changed nothing. */
  isRejected: boolean
  /** Each of these five earns the agent a round, even when no repair is left. */
  answer?: string
  rejectionReason?: string
  hasNewConflicts?: boolean
  isRequestChanged?: boolean
  hasNewWords?: boolean
  /** Whether the plan's answers have changed since the agent last saw it. Failing then earns a round too. */
  hasNewAnswers?: boolean
  /** The paths in conflict that nobody has changed or approved since the merge. */
  unsettled: string[]
  /** Whether it had been accepted, and left the branch only because an earlier step was reopened. */
  awaitsRegrading?: boolean
  /** Whether the plan's examiner has had its turn at it, on this base or an earlier one. */
  isExamined?: boolean
}

/** A verdict, with the steps that were kept and the version of the rules when it was given. */
type StepGrading = EventOf<'graded'> & { kept: string[]; rules?: number }

/** A round that the agent has begun and not yet ended. It may take several calls of the agent. */
interface PendingRound {
  /** When its first call began. */
  since: string
  /** The call that is running, or that was running when tieoff was killed. */
  call?: EventOf<'round-started'>
  /** How far it had come when it met a rate limit, and how many it has met in a row. */
  paused?: { base: TreeId; tree: TreeId; times: number }
  /** Whether the conversation remembers edits that have since been undone. */
  wasUndone?: boolean
}

/** What a step carries through every phase. */
interface StepHistory {
  /** The rounds that have ended. */
  rounds: EventOf<'round-ended'>[]
  pendingRound?: PendingRound
  /** Rounds after the first, since the step's request or checks last changed. */
  repairs: number
  conversation?: string
  /** The agent's questions that a person has answered, oldest first. */
  answers: { question: string; answer: string }[]
  /** The edits to tests and settings that a person has approved. They stay approved when the rest of the work changes. */
  approvedEdits: string[]
  /** The decisions from mid-run that were refused since the last one that held. */
  refusedDecisions: EventOf<'decision-refused'>[]
  /** By round number. A round that was cut short counts towards its retry. */
  usage: Map<number, Usage>
  /** Whether the agent's last report of tokens had no cost, and whether an earlier call ended that way. */
  owesCost?: boolean
  hasLostCost?: boolean
  /** Every verdict so far. */
  gradings: EventOf<'graded'>[]
  /** How its checks fared before its work, by `verdictKey`. */
  prechecks: Map<string, PreStepResults>
  audit?: EventOf<'advised'>
  examined?: EventOf<'examined'>
  /** The probes that the plan's examiner last wrote for it, and what all its calls have used. */
  addedProbes: Probe[]
  examinerUsage?: Usage
  /** The number of the event that last gave it a new probe or question. */
  inputsAddedAt: number
  compared?: EventOf<'compared'>
  prepared?: EventOf<'prepared'>
  /** The tree of its reference solution. */
  reference?: TreeId
  /** Every path that has been in conflict, so that markers are looked for however often the work is merged again. */
  everInConflict: string[]
  /** What each side did, for the conflicts that no markers show. */
  clashes: Record<string, string>
  /** What the checkout from `tieoff open` held when tieoff last looked. */
  opened?: TreeId
  /** Refs that hold work which is not on the branch. */
  refs: string[]
}

export interface KeptWork extends KeptStep {
  /** For a provisional step, the status that it would have on the result branch. */
  status: AcceptedStatus | 'merged' | 'failed'
  isProvisional: boolean
  /** Absent in a benchmark, and for a step that was merged before the run. */
  commit?: string
}

/** All that a journal says. */
export interface AttemptState {
  started: EventOf<'started'>
  launch: EventOf<'launched'>
  steps: Map<string, StepState>
  /** The steps that new work builds on, in order. Provisional ones come last. */
  kept: KeptWork[]
  /** The commit made for each tree that was ever kept. */
  commits: Map<TreeId, string>
  branch?: string
  pendingBranch?: string
  /** The weakest seal under which the agent has worked, or its work has run. */
  weakestSeal?: Isolation
  /** Every socket that the agent or its work has had in reach. */
  sockets?: string[]
  /** Every path that any launch has copied in. */
  everCopied: Set<string>
  surveyed?: EventOf<'surveyed'>
  /** Since the last launch: the time spent waiting for limits, and the wait that is due. */
  waitedMs: number
  limited?: EventOf<'limited'>
  /** The steps on which a round has ended since the last launch, the latest last. */
  workedOn: string[]
  /** The ids of the decisions from mid-run that the journal has. */
  takenDecisions: Set<string>
  halted?: EventOf<'halted'>
  voided?: EventOf<'voided'>
  /** Whether the last process ran out of things to do, and was not killed. */
  isAtRest: boolean
  /** The number of events so far. */
  sequence: number
}

export function stateOfStep(state: AttemptState, id: string): StepState {
  const known = state.steps.get(id)
  if (known) return known
  const fresh: StepState = {
    phase: 'no-work',
    work: undefined,
    grading: undefined,
    rounds: [],
    repairs: 0,
    answers: [],
    approvedEdits: [],
    refusedDecisions: [],
    usage: new Map(),
    gradings: [],
    everInConflict: [],
    clashes: {},
    prechecks: new Map(),
    addedProbes: [],
    inputsAddedAt: 0,
    refs: [],
  }
  state.steps.set(id, fresh)
  return fresh
}

export function enterPhase(step: StepState, phase: StepPhase): void {
  Object.assign(step, phase)
}

/** The kept steps that this run has put on the result branch. */
export function acceptedSteps({ kept }: AttemptState): KeptWork[] {
  return kept.filter(({ isProvisional, status }) => !isProvisional && status !== 'merged')
}

/** Whether failed work is set aside, and doubtful work left for a person. That is so in every run but one that carries on. */
export function defersToPerson({ launch }: AttemptState): boolean {
  return launch.hasPerson === true && launch.policy.afterFailure === 'gate'
}

export function isKept({ kept }: AttemptState, id: string): boolean {
  return kept.some(({ step }) => step === id)
}

/** Whether new work would rest on a step that waits for a person. */
export function isTipProvisional({ kept }: AttemptState): boolean {
  return kept.at(-1)?.isProvisional === true
}

/** The step whose reference solution this one starts from, under a policy that asks for it. */
export function referenceBefore({ launch }: AttemptState, step: OutlineStep): OutlineStep | undefined {
  const { steps } = launch.outline
  return launch.policy.startFrom === 'reference' ? steps[steps.indexOf(step) - 1] : undefined
}

/** The tree that new work on a step starts from, and that its earlier work must be moved to before it is graded. */
export function targetBase(state: AttemptState, step: OutlineStep): TreeId {
  const before = referenceBefore(state, step)
  const reference = before && stateOfStep(state, before.id).reference
  const tip = state.launch.policy.startFrom === 'own' ? state.kept.at(-1)?.tree : reference
  return tip ?? state.started.start.tree
}

/** What a verdict is bound to, besides the tree that it is about. */
export function verdictKey({ launch }: AttemptState, step: OutlineStep, base: TreeId, kept: string[]): string {
  const earlier = kept.map((id) => launch.outline.steps.find((other) => other.id === id)?.keys.checks)
  return hashOf([launch.outline.settingsKey, step.keys, base, kept, earlier])
}

/** The key of a verdict on work that is done now. */
export function tipKey(state: AttemptState, step: OutlineStep): string {
  const kept = state.kept.map((entry) => entry.step)
  return verdictKey(state, step, targetBase(state, step), kept)
}

/** The seal that a run reports. A later launch in a sandbox cannot undo what an agent may have seen without one. */
export function weakestIsolation({ weakestSeal, launch }: AttemptState): Isolation {
  return weakestSeal ?? launch.isolation
}

/** The time limit of a round of a step. */
export function roundTimeLimit({ launch }: AttemptState, id: string): number {
  return launch.outline.steps.find((step) => step.id === id)?.timeoutMs ?? launch.limits.timeoutMs
}

/** The round of a step that has started and not ended. */
export function openRound(state: AttemptState, id: string): EventOf<'round-started'> | undefined {
  return stateOfStep(state, id).pendingRound?.call
}
