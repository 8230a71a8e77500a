import type { GroupResult } from '../results.js'
import { isGraded, type StepRow } from '../rows/row.js'
import type { AttemptResult } from './attempts.js'
import type { Clusters } from './clusters.js'
import { stepKey } from './compounding.js'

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
