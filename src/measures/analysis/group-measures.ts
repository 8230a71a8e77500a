import { max, min, range, sum } from 'd3-array'
import { listGroups } from '../group-by.js'
import type { GroupResult } from '../results.js'
import { isGraded, type StepRow } from '../rows/row.js'
import { type AttemptResult, areRewardsShares } from './attempts.js'
import type { Clusters } from './clusters.js'
import { stepKey } from './compounding.js'

/** The measures that are taken over whole attempts. */
export function attemptMeasures(attempts: AttemptResult[], clusters: Clusters) {
  const { overAttempts } = clusters
  return {
    completion: overAttempts.rate(attempts, ({ completion }) => completion),
    clean: overAttempts.rate(attempts, ({ clean }) => clean),
    requests: overAttempts.rate(attempts, ({ requests }) => requests),
    regressions: overAttempts.rate(attempts, ({ regressions }) => regressions),
    regressionsLeft: overAttempts.rate(attempts, ({ regressionsLeft }) => regressionsLeft),
    meanReward: overAttempts[areRewardsShares(attempts) ? 'rate' : 'unbounded'](attempts, ({ reward }) => reward),
    solveRate: overAttempts.rate(attempts, ({ solved }) => solved),
    byAttempts: byAttempts(attempts, clusters),
    byStep: byStep(attempts, clusters),
    perAttempt: perAttempt(attempts, clusters),
  }
}

function byAttempts(attempts: AttemptResult[], { overChains }: Clusters): GroupResult['byAttempts'] {
  const built = attempts.filter(({ completion }) => completion !== null)
  const chains = listGroups(built, ({ chain }) => chain).map((tries) => ({
    ...tries[0],
    tries: tries.length,
    completed: tries.filter(({ completion }) => completion).length,
  }))
  const most = min(chains, ({ tries }) => tries) ?? 0
  return upTo(most).flatMap((k) => {
    const passAtK = overChains.rate(chains, ({ tries, completed }) => 1 - allDrawnFrom(tries - completed, tries, k))
    const passAllK = overChains.rate(chains, ({ tries, completed }) => allDrawnFrom(completed, tries, k))
    return passAtK && passAllK ? { k, passAtK, passAllK } : []
  })
}

/** The chance that `k` attempts, drawn from `all` without replacement, are all among `some`. */
function allDrawnFrom(some: number, all: number, k: number): number {
  return upTo(k).reduce((chance, draw) => (chance * Math.max(0, some - draw + 1)) / (all - draw + 1), 1)
}

function byStep(attempts: AttemptResult[], { overAttempts }: Clusters): GroupResult['byStep'] {
  const longest = max(attempts, ({ rows }) => rows.length) ?? 0
  return upTo(longest).flatMap((position) => {
    const reaching = attempts.filter(({ rows }) => rows.length >= position)
    const survival = overAttempts.rate(reaching, ({ rows }) =>
      rows.every((row) => row.position > position || row.status === 'passed'),
    )
    const requests = overAttempts.rate(reaching, ({ rows }) => rows[position - 1]?.ownPassed === true)
    return survival && requests ? { position, survival, requests } : []
  })
}

function perAttempt(attempts: AttemptResult[], { overAttempts }: Clusters): GroupResult['perAttempt'] {
  const mean = (column: keyof GroupResult['perAttempt']) =>
    overAttempts.amount(attempts, ({ rows }) => {
      const amounts = rows.filter((row) => row.rounds > 0 || row[column] !== null).map((row) => row[column])
      const known = amounts.filter((amount) => amount !== null)
      return known.length === 0 || known.length < amounts.length ? null : sum(known)
    })
  return {
    calls: mean('calls'),
    inputTokens: mean('inputTokens'),
    outputTokens: mean('outputTokens'),
    cost: mean('cost'),
    seconds: mean('seconds'),
  }
}

const upTo = (last: number) => range(1, last + 1)

/** The measures that are taken over steps, and need no other arm. */
export function stepMeasures(attempts: AttemptResult[], rows: StepRow[], { overAttempts }: Clusters) {
  const withStatus = (status: StepRow['status']) => rows.filter((row) => row.status === status)
  const [passed, failed] = [withStatus('passed'), withStatus('failed')]
  const [blocked, errors] = [withStatus('blocked'), withStatus('error')]
  const after = (ownPassed: boolean) =>
    overAttempts.rate(
      attempts.flatMap(({ rows: own }) => own.filter((_, index) => own[index - 1]?.ownPassed === ownPassed)),
      (row) => row.ownPassed === true,
    )
  return {
    steps: { passed: passed.length, failed: failed.length, blocked: blocked.length, error: errors.length },
    requestsFirstTry: overAttempts.rate(rows, ({ ownPassedFirst }) => ownPassedFirst === true),
    testsRepaired: overAttempts.rate(rows.filter(isGraded), (row) => ({
      sum: row.testsRepaired ?? 0,
      weight: row.testsFailed ?? 0,
    })),
    afterPass: after(true),
    afterFailure: after(false),
    missesAfterGreen: overAttempts.rate(failed, ({ ownPassed, testRun }) =>
      ownPassed || testRun === null || testRun === 'unknown' ? null : testRun === 'green',
    ),
    failedClaimedDone: overAttempts.rate(failed, ({ claimedDone }) => claimedDone),
    failedClaimedDoneModelLabelled: overAttempts.rate(failed, ({ labelledDone }) => labelledDone),
    timeShare: {
      passed: overAttempts.rate(passed, ({ timeShare }) => timeShare),
      failed: overAttempts.rate(failed, ({ timeShare }) => timeShare),
    },
  }
}

/**
 * The memorisation probe's results. A step that the agent recalled in any of `everyArm` is left out of all its attempts:
 * leaving it out only where it was recalled would drop passes and keep failures.
 */
export function recallMeasures(
  attempts: AttemptResult[],
  everyArm: StepRow[],
  { overAttempts }: Clusters,
): GroupResult['recall'] {
  const rows = attempts.flatMap((attempt) => attempt.rows)
  if (rows.every(({ referenceBlocks }) => referenceBlocks === null)) return null
  const recalled = new Set(everyArm.filter(({ recalledBlocks }) => recalledBlocks).map(stepKey))
  const isUnrecalled = (row: StepRow) => !recalled.has(stepKey(row))
  return {
    blocks: overAttempts.rate(rows, (row) => ({ sum: row.recalledBlocks ?? 0, weight: row.referenceBlocks ?? 0 })),
    steps: overAttempts.rate(rows, (row) => !isUnrecalled(row)),
    requestsWithout: overAttempts.rate(rows.filter(isUnrecalled), ({ ownPassed }) => ownPassed === true),
    cleanWithout: overAttempts.rate(attempts, (attempt) => {
      const left = attempt.rows.filter(isUnrecalled)
      return left.length === 0 ? null : left.every(({ status }) => status === 'passed')
    }),
  }
}
