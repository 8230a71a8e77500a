/** What a step was built on. */
export const foundations = ['reference', 'verified', 'repaired', 'broken'] as const
export type Foundation = (typeof foundations)[number]

// Each column is declared once, with its value in a blank row. Their order is that of the exported files.
const noNumber = null as number | null
const noBoolean = null as boolean | null

/** Whose step it is. */
const identity = {
  repository: '',
  chain: '',
  agent: '',
  model: null as string | null,
  /** Whether a script stood in for a model. */
  scripted: false,
  arm: '',
  attempt: 0,
  /** The name of the attempt's folder. */
  attemptId: '',
  step: '',
  /** From 1. */
  position: 0,
}
export type StepIdentity = typeof identity

/** What the checks found. All of it is null for a step that is not `passed` or `failed`. */
const checks = {
  foundation: null as Foundation | null,
  /** The earlier requests that had failing tests when the step began. The suite counts as one. */
  unnoticed: noNumber,
  /** Whether its own tests passed at its last grading, and at its first. */
  ownPassed: noBoolean,
  ownPassedFirst: noBoolean,
  /** Whether it broke a passing test at any grading, and whether its last grading still showed one. */
  regressed: noBoolean,
  regressionLeft: noBoolean,
  /** The tests of other steps and of the suite that first failed here, and still did at its last grading. */
  newFailures: noNumber,
  /** All that failed at its last grading, whichever step is to blame. */
  failingTests: noNumber,
  /** Tests that failed here for the first time in the attempt, and how many of them passed at some later grading. */
  testsFailed: noNumber,
  testsRepaired: noNumber,
}
export type CheckColumns = typeof checks

/** What the agent did. Null is unknown, or that it was never called. */
const effort = {
  rounds: 0,
  /** Of its last round. */
  ending: null as string | null,
  testRun: null as 'none' | 'green' | 'red' | 'unknown' | null,
  claimedDone: noBoolean,
  seconds: noNumber,
  /** Of the time that its rounds were allowed. */
  timeShare: noNumber,
  calls: noNumber,
  /** Cached input included. */
  inputTokens: noNumber,
  outputTokens: noNumber,
  cost: noNumber,
}
export type EffortColumns = typeof effort

/** What the experiments on a finished benchmark add. Null until they have run. */
const experiments = {
  /** Model-labelled. */
  labelledDone: noBoolean,
  referenceBlocks: noNumber,
  recalledBlocks: noNumber,
}

/** What a Harbor task's verifier gave. Null for other chains. */
const rewards = {
  /** At its last grading. Null for a step that crashed or was skipped, which counts as 0. */
  reward: noNumber,
  /** The step's weight in its attempt's reward. */
  rewardWeight: noNumber,
  /** Whether its verifier checks the earlier steps too. */
  cumulative: noBoolean,
  hostTools: noBoolean,
}

const outcome = {
  /** A step has `failed` if it missed its own tests or left others newly failing. It is `pending` only in an unfinished attempt. */
  status: 'pending' as 'passed' | 'failed' | 'blocked' | 'error' | 'pending',
  /** Whether the attempt has come to its end. Only such attempts are measured. */
  finished: false,
  /** Whether later steps were built on its work. A gate sets a failed step aside. */
  kept: false,
  startsFrom: 'own' as 'own' | 'reference',
  /** Whether its first round was run by another arm, which this one forked from. */
  shared: false,
}

const blank = { ...identity, ...outcome, ...checks, ...effort, ...experiments, ...rewards }

/** One step of one attempt. docs/measures.md describes the columns. */
export type StepRow = typeof blank

/** A row of which nothing is known. Filling it in is several times faster than spreading its parts. */
export const blankRow = (): StepRow => ({ ...blank })

export const isGraded = ({ status }: StepRow) => status === 'passed' || status === 'failed'
