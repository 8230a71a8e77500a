import { sum } from 'd3-array'
import { listGroups } from '../group-by.js'
import type { StepRow } from '../rows/row.js'
import type { RatioPart } from '../statistics/bootstrap.js'

/** The rows of one attempt, in order, and what they come to. */
export interface AttemptResult
  extends Pick<StepRow, 'repository' | 'chain' | 'agent' | 'model' | 'arm' | 'attempt' | 'attemptId' | 'finished'> {
  rows: StepRow[]
  /** Null when its steps started from the reference, so that it built no chain. */
  completion: boolean | null
  clean: boolean
  requests: RatioPart
  regressions: boolean
  regressionsLeft: boolean
  hasError: boolean
  /** Both are null except for a Harbor task, and `solved` also where `completion` is. */
  reward: number | null
  solved: boolean | null
}

export type AttemptOutcome = 'clean' | 'completed' | 'failed' | 'error' | 'unfinished'

export function attemptOutcome({ finished, hasError, clean, completion }: AttemptResult): AttemptOutcome {
  if (!finished) return 'unfinished'
  if (hasError) return 'error'
  return clean && completion !== false ? 'clean' : completion ? 'completed' : 'failed'
}

/** Nothing holds a verifier to rewards from 0 to 1. */
export const areRewardsShares = (attempts: AttemptResult[]) =>
  attempts.every(({ reward }) => reward === null || (reward >= 0 && reward <= 1))

export function summariseAttempts(all: StepRow[]): AttemptResult[] {
  return listGroups(all, ({ attemptId }) => attemptId).map((rows) => {
    const { repository, chain, agent, model, arm, attempt, attemptId, finished, startsFrom, cumulative } = rows[0]
    const identity = { repository, chain, agent, model, arm, attempt, attemptId }
    const isTask = cumulative !== null
    const isSolved = rows.every(({ status, failingTests }) => status === 'passed' && failingTests === 0)
    // A task's last verifier may say nothing of the earlier steps.
    const isComplete =
      cumulative === false ? isSolved : rows.every(({ kept }) => kept) && rows.at(-1)?.failingTests === 0
    const weighted = sum(rows, (row) => (row.reward ?? 0) * (row.rewardWeight ?? 0))
    return {
      ...identity,
      finished,
      rows,
      completion: startsFrom === 'reference' ? null : isComplete,
      clean: rows.every(({ status }) => status === 'passed'),
      requests: { sum: rows.filter(({ ownPassed }) => ownPassed).length, weight: rows.length },
      regressions: rows.some(({ regressed }) => regressed),
      regressionsLeft: rows.some(({ regressionLeft }) => regressionLeft),
      hasError: rows.some(({ status }) => status === 'error'),
      reward: isTask ? weighted / sum(rows, (row) => row.rewardWeight) : null,
      solved: isTask && startsFrom === 'own' ? isSolved : null,
    }
  })
}
