import type { Foundation } from './rows/row.js'
import type { Estimate } from './statistics/estimator.js'

export type { Estimate }

/** Null where there is nothing to take it over. docs/measures.md defines every one. */
export type Measure = Estimate | null

/** What an interval speaks of: other repositories like these, or more attempts at the chains of a single one. */
export type IntervalScope = 'repositories' | 'these chains only'

export interface GroupName {
  agent: string
  model: string | null
  arm: string
}

interface Headline {
  /** Null for an arm that starts each step from the reference. */
  completion: Measure
  clean: Measure
  requests: Measure
  regressions: Measure
  /** Without those that a repair round of the same step mended. */
  regressionsLeft: Measure
  /** Of the attempts at Harbor tasks. A step that crashed or was skipped counts against both. */
  meanReward: Measure
  solveRate: Measure
}

export interface FoundationResult {
  foundation: Foundation
  /** Steps whose first try missed their own tests. */
  failure: Estimate
  /** The failure rate of the same steps from the reference, and how far these lie above it. Null without that arm. */
  fromReference: Measure
  excess: Measure
}

/** In shares of first tries: `drop` is `harderSteps` plus `compounding`. */
export interface Decomposition {
  drop: Estimate
  harderSteps: Estimate
  compounding: Estimate
}

/** One agent and model in one arm. */
export interface GroupResult extends GroupName, Headline {
  /** Whether a script stood in for a model. Say so wherever the figures are shown. */
  scripted: boolean
  /** Whether some Harbor task ran on the machine's own tools, and not in its image. */
  hostTools: boolean
  scope: IntervalScope
  repositories: number
  chains: number
  /** Finished attempts, and those of them that ended in an error. */
  attempts: number
  errors: number
  /** Attempts that have yet to begin or end. They are in no figure. */
  unfinished: number
  /** The steps of the finished attempts. */
  steps: { passed: number; failed: number; blocked: number; error: number }
  requestsFirstTry: Measure
  /** Of completion, for each k up to the most attempts that every chain has. */
  byAttempts: { k: number; passAtK: Estimate; passAllK: Estimate }[]
  /** By position, from 1: attempts with no failed step so far, and those whose request passed there. */
  byStep: { position: number; survival: Estimate; requests: Estimate }[]
  testsRepaired: Measure
  afterPass: Measure
  afterFailure: Measure
  /** Only the foundations that some step was built on. */
  byFoundation: FoundationResult[]
  /** Odds ratios, which are not shares: 1 is no effect. */
  oddsPerFailure: Measure
  oddsPerFailureSameStep: Measure
  decomposition: Decomposition | null
  missesAfterGreen: Measure
  failedClaimedDone: Measure
  /** The same by a model's labels, once `tieoff experiment claims` has run. */
  failedClaimedDoneModelLabelled: Measure
  timeShare: { passed: Measure; failed: Measure }
  /** Means over the attempts for which they are known. Each arm is charged for the steps that it shares. */
  perAttempt: { calls: Measure; inputTokens: Measure; outputTokens: Measure; cost: Measure; seconds: Measure }
  /** Once `tieoff experiment recall` has run. */
  recall: { blocks: Measure; steps: Measure; requestsWithout: Measure; cleanWithout: Measure } | null
}

/** Each measure is `b` minus `a`, from -1 to 1, over the attempts that both made. */
export interface Comparison extends Headline {
  between: 'arms' | 'agents'
  a: GroupName
  b: GroupName
  pairs: number
  scope: IntervalScope
}

/** All that the attempts have spent, finished or not, with a shared prefix counted once. */
export interface Spent {
  /** In US dollars: as much as is known, and null if nothing is. */
  cost: number | null
  /** Whether some round's cost is unknown. */
  isPartial: boolean
  rounds: number
}

export interface BenchResults {
  format: 1
  /** In the order in which they were planned. */
  groups: GroupResult[]
  comparisons: Comparison[]
  spent: Spent
  seed: number
  /** What a reader must know before trusting the figures, a sentence each. Show them all. */
  notes: string[]
}

/** `least` if every step passes at once, and `most` if every step uses all its repairs. */
export interface EstimateRange {
  least: number
  most: number
}

export interface AgentEstimate {
  agent: string
  model: string | null
  version: string | null
  rounds: EstimateRange
  /** In US dollars. It is `measured` in this benchmark, `given` by the user, or `assumed`. */
  roundCost: { value: number; basis: 'measured' | 'given' | 'assumed' | 'free' }
  hosts: string[]
  /** Paths that its command needs, and that all its attempts can see. */
  lent: string[]
}

/** What is left to do of what was asked for, and what it may cost. */
export interface BenchEstimate {
  chains: number
  arms: string[]
  attempts: { planned: number; left: number }
  rounds: EstimateRange
  cost: EstimateRange
  /** Before this command. */
  spent: number
  budget: number | null
  agents: AgentEstimate[]
}
