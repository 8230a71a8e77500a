import type { AttemptResult } from './analysis/attempts.js'
import { stepKey } from './analysis/compounding.js'
import type { Clusters } from './clusters.js'
import type { GroupResult } from './results.js'
import type { StepRow } from './rows/row.js'

/**
 * The memorisation probe's results. A step that the agent recalled in any of `everyArm` is left out of all its attempts:
 * leaving it out only where it was recalled would drop passes and keep failures.
 */
export function recallOf(
  attempts: AttemptResult[],
  everyArm: StepRow[],
  { overAttempts }: Clusters,
): GroupResult['recall'] {
  const rows = attempts.flatMap((attempt) => attempt.rows)
  if (rows.every(({ referenceBlocks }) => referenceBlocks === null)) return null
  const recalled = new Set(everyArm.filter(({ recalledBlocks }) => recalledBlocks).map(stepKey))
  const isLeft = (row: StepRow) => !recalled.has(stepKey(row))
  return {
    blocks: overAttempts.rate(rows, (row) => ({ sum: row.recalledBlocks ?? 0, weight: row.referenceBlocks ?? 0 })),
    steps: overAttempts.rate(rows, (row) => !isLeft(row)),
    requestsWithout: overAttempts.rate(rows.filter(isLeft), ({ ownPassed }) => ownPassed === true),
    cleanWithout: overAttempts.rate(attempts, (attempt) => {
      const left = attempt.rows.filter(isLeft)
      return left.length === 0 ? null : left.every(({ status }) => status === 'passed')
    }),
  }
}
