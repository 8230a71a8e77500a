/** What a step was built on. */
export const foundations = ['reference', 'verified', 'repaired', 'broken'] as const
export type Foundation = (typeof foundations)[number]

/** Whose step it is. */
export interface StepIdentity {
  repository: string
  chain: string
  agent: string
  model: string | null
  /** Whether a script stood in for a model. */
  scripted: boolean
  arm: string
  attempt: number
  /** The name of the attempt's folder. */
  attemptId: string
  step: string
  /** From 1. */
  position: number
}

/** What the checks found. All of it is null for a step that is not `passed` or `failed`. */
export interface CheckColumns {
  foundation: Foundation | null
  /** The earlier requests that had failing tests when the step began. The suite counts as one. */
  unnoticed: number | null
  /** Whether its own tests passed at its last grading, and at its first. */
  ownPassed: boolean | null
  ownPassedFirst: boolean | null
  /** Whether it broke a passing test at any grading, and whether its last grading still showed one. */
  regressed: boolean | null
  regressionLeft: boolean | null
  /** The tests of other steps and of the suite that first failed here, and still did at its last grading. */
  newFailures: number | null
  /** All that failed at its last grading, whichever step is to blame. */
  failingTests: number | null
  /** Tests that failed here for the first time in the attempt, and how many of them passed at some later grading. */
  testsFailed: number | null
  testsRepaired: number | null
}

/** What the agent did. Null is unknown, or that it was never called. */
export interface EffortColumns {
  rounds: number
  /** Of its last round. */
  ending: string | null
  testRun: 'none' | 'green' | 'red' | 'unknown' | null
  claimedDone: boolean | null
  seconds: number | null
  /** Of the time that its rounds were allowed. */
  timeShare: number | null
  calls: number | null
  /** Cached input included. */
  inputTokens: number | null
  outputTokens: number | null
  cost: number | null
}

/** What the experiments on a finished benchmark add. Null until they have run. */
export interface ExperimentColumns {
  /** Model-labelled. */
  labelledDone: boolean | null
  referenceBlocks: number | null
  recalledBlocks: number | null
}

/** What a Harbor task's verifier gave. Null for other chains. */
export interface RewardColumns {
  /** At its last grading. Null for a step that crashed or was skipped, which counts as 0. */
  reward: number | null
  /** The step's weight in its attempt's reward. */
  rewardWeight: number | null
  /** Whether its verifier checks the earlier steps too. */
  cumulative: boolean | null
  hostTools: boolean | null
}

/** One step of one attempt. docs/measures.md describes the columns. */
export interface StepRow extends StepIdentity, CheckColumns, EffortColumns, ExperimentColumns, RewardColumns {
  /** A step has `failed` if it missed its own tests or left others newly failing. It is `pending` only in an unfinished attempt. */
  status: 'passed' | 'failed' | 'blocked' | 'error' | 'pending'
  /** Whether the attempt has come to its end. Only such attempts are measured. */
  finished: boolean
  /** Whether later steps were built on its work. A gate sets a failed step aside. */
  kept: boolean
  startsFrom: 'own' | 'reference'
  /** Whether its first round was run by another arm, which this one forked from. */
  shared: boolean
}

/** A row of which nothing is known, with every column in its order. Filling it in is several times faster than spreading. */
export const blankRow = (): StepRow => ({
  repository: '',
  chain: '',
  agent: '',
  model: null,
  scripted: false,
  arm: '',
  attempt: 0,
  attemptId: '',
  step: '',
  position: 0,
  status: 'pending',
  finished: false,
  kept: false,
  startsFrom: 'own',
  shared: false,
  foundation: null,
  unnoticed: null,
  ownPassed: null,
  ownPassedFirst: null,
  regressed: null,
  regressionLeft: null,
  newFailures: null,
  failingTests: null,
  testsFailed: null,
  testsRepaired: null,
  rounds: 0,
  ending: null,
  testRun: null,
  claimedDone: null,
  seconds: null,
  timeShare: null,
  calls: null,
  inputTokens: null,
  outputTokens: null,
  cost: null,
  labelledDone: null,
  referenceBlocks: null,
  recalledBlocks: null,
  reward: null,
  rewardWeight: null,
  cumulative: null,
  hostTools: null,
})

export const isGraded = ({ status }: StepRow) => status === 'passed' || status === 'failed'
