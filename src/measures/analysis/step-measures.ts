import type { Clusters } from '../clusters.js'
import { isGraded, type StepRow } from '../rows/row.js'
import type { AttemptResult } from './attempts.js'

/** The measures that are taken over steps, and need no other arm. */
export function stepMeasures(attempts: AttemptResult[], rows: StepRow[], { overAttempts }: Clusters) {
  const withStatus = (status: StepRow['status']) => rows.filter((row) => row.status === status)
  const [passed, failed] = [withStatus('passed'), withStatus('failed')]
  const after = (ownPassed: boolean) =>
    overAttempts.rate(
      attempts.flatMap(({ rows: own }) => own.filter((_, index) => own[index - 1]?.ownPassed === ownPassed)),
      (row) => row.ownPassed === true,
    )
  return {
    steps: {
      passed: passed.length,
      failed: failed.length,
      blocked: withStatus('blocked').length,
      error: withStatus('error').length,
    },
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
