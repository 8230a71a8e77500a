import type { KeptStep } from '../grading/index.js'
import type { Isolation } from '../sandbox/index.js'
import type { EventOf, LeftOut, OutlineStep, PreStepResults, TreeId, Usage } from '../store/index.js'
import { hashOf } from '../support/index.js'

export type AcceptedStatus = 'verified' | 'no-regressions'

/** The latest work on a step. */
export interface StepWork {
  /** The tree that it was done on. */
  base: TreeId
  tree: TreeId
  by: 'agent' | 'person'
  at: string
  leftOut?: LeftOut[]
}

export interface StepState {
  /** The rounds that have ended. */
  rounds: EventOf<'round-ended'>[]
  /** Rounds after the first, since the step's request or checks last changed. */
  repairs: number
  /** By round number. A round that was cut short counts towards its retry. */
  usage: Map<number, Usage>
  /** Whether the agent has used tokens that it has told no cost for, and whether a call ended that way. */
  owesCost?: boolean
  hasLostCost?: boolean
  conversation?: string
  /** A round that has started and not ended. */
  unfinished?: EventOf<'round-started'>
  /** How far a round had come when it met a limit, and how many limits it has met in a row. */
  paused?: { base: TreeId; tree: TreeId; times: number }
  /** Whether the conversation remembers edits that have since been undone. */
  wasUndone?: boolean
  work?: StepWork
  /** The verdict on `work`, and the steps that were kept and the rules that held when it was given. */
  graded?: EventOf<'graded'> & { kept: string[]; rules?: number }
  /** Every verdict so far. */
  gradings: EventOf<'graded'>[]
  advised?: EventOf<'advised'>
  /** With what the verdict asked when it was given, if anything. */
  approval?: { questions: string[] }
  /** Reasons for a round that is owed whatever the policy allows. */
  rejection?: string
  conflicts: string[]
  isReworded?: boolean
  /** Every path that has been in conflict, so that markers are looked for however often the work is merged again. */
  marked: string[]
  /** Those that nobody has changed or approved since, and what each side did where no markers show it. */
  unsettled: string[]
  clashes: Record<string, string>
  /** When the agent took up the work that it has yet to hand in. */
  workingSince?: string
  probes: Map<string, PreStepResults>
  prepared?: EventOf<'prepared'>
  /** What its opened checkout held when tieoff last looked. */
  opened?: TreeId
  /** Whether a person has rejected the work, and nothing has changed in it since. */
  isRejected?: boolean
  reference?: TreeId
  /** Its status before an earlier step was reopened. It stands until the step is graded again. */
  standing?: AcceptedStatus
  /** Refs that hold work which is not on the branch. */
  refs: string[]
}

export interface KeptWork extends KeptStep {
  status: AcceptedStatus | 'failed'
  commit?: string
}

/** All that a journal says. */
export interface AttemptState {
  started: EventOf<'started'>
  launch: EventOf<'launched'>
  steps: Map<string, StepState>
  kept: KeptWork[]
  /** The commit made for each tree that was ever kept. */
  commits: Map<TreeId, string>
  branch?: string
  /** The weakest seal under which the agent has worked, or its work has run. */
  weakestSeal?: Isolation
  /** Every path that any launch has copied in. */
  everCopied: Set<string>
  surveyed?: EventOf<'surveyed'>
  /** Since the last launch: the time spent waiting for limits, and the wait that is due. */
  waitedMs: number
  limited?: EventOf<'limited'>
  halted?: EventOf<'halted'>
  voided?: EventOf<'voided'>
  /** Whether the last process ended in good order. */
  isAtRest: boolean
  /** The number of events so far. */
  sequence: number
}

export function stateOfStep(state: AttemptState, id: string): StepState {
  const known = state.steps.get(id)
  if (known) return known
  const fresh: StepState = {
    rounds: [],
    repairs: 0,
    usage: new Map(),
    gradings: [],
    conflicts: [],
    marked: [],
    unsettled: [],
    clashes: {},
    probes: new Map(),
    refs: [],
  }
  state.steps.set(id, fresh)
  return fresh
}

/** The step whose reference solution this one starts from, under a policy that asks for it. */
export function referenceBefore({ launch }: AttemptState, step: OutlineStep): OutlineStep | undefined {
  const { steps } = launch.outline
  return launch.policy.startFrom === 'reference' ? steps[steps.indexOf(step) - 1] : undefined
}

/** The tree that a step would be built on now. */
export function baseOf(state: AttemptState, step: OutlineStep): TreeId {
  const before = referenceBefore(state, step)
  if (state.launch.policy.startFrom === 'own') return state.kept.at(-1)?.tree ?? state.started.start.tree
  return (before && stateOfStep(state, before.id).reference) ?? state.started.start.tree
}

/** What a verdict is bound to, besides the tree that it is about. */
export function verdictKey({ launch }: AttemptState, step: OutlineStep, base: TreeId, kept: string[]): string {
  const earlier = kept.map((id) => launch.outline.steps.find((other) => other.id === id)?.keys.checks)
  return hashOf([launch.outline.settingsKey, step.keys, base, kept, earlier])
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
  return stateOfStep(state, id).unfinished
}
