import { mean, rollup } from 'd3-array'
import { keyOf } from '../group-by.js'
import type { Decomposition, FoundationResult } from '../results.js'
import { foundations, isGraded, type StepRow } from '../rows/row.js'
import { oddsRatio, oddsRatioWithinStrata } from '../statistics/odds.js'
import type { Clusters } from './clusters.js'

/** A step's first try, beside the failure rate of the same step from the reference. */
interface FirstTry extends Pick<StepRow, 'repository' | 'chain' | 'attemptId' | 'step' | 'position' | 'foundation'> {
  failed: number
  fromReference: number | null
}

/**
 * What earlier work does to later steps. `reference` holds the same agent's steps from the reference, if it has such an
 * arm. Only first tries count, so that arms with and without repairs are alike.
 */
export function compounding(rows: StepRow[], reference: StepRow[], clusters: Clusters) {
  const [graded, baseline] = [rows.filter(isGraded), reference.filter(isGraded)]
  const rates = failureRates(baseline, stepKey)
  const tries = graded.map((row): FirstTry => {
    const { repository, chain, attemptId, step, position, foundation } = row
    const fromReference = rates.get(stepKey(row)) ?? null
    return { repository, chain, attemptId, step, position, foundation, failed: missOf(row), fromReference }
  })
  const firstSteps = [...graded, ...baseline].filter(({ position }) => position === 1)
  const atStart = failureRates(firstSteps, (row) => row.chain)
  return {
    byFoundation: byFoundation(tries, clusters),
    ...odds(graded, clusters),
    decomposition: decompose(tries, atStart, clusters),
  }
}

export const stepKey = ({ chain, step }: StepRow) => keyOf(chain, step)
const missOf = ({ ownPassedFirst }: StepRow) => Number(!ownPassedFirst)

const failureRates = (rows: StepRow[], by: (row: StepRow) => string) => rollup(rows, (same) => mean(same, missOf), by)

function byFoundation(tries: FirstTry[], { overAttempts, overChains }: Clusters): FoundationResult[] {
  return foundations.flatMap((foundation) => {
    const built = tries.filter((one) => one.foundation === foundation)
    const failure = overAttempts.rate(built, ({ failed }) => failed)
    const fromReference = overChains.rate(built, (one) => one.fromReference)
    const excess = overChains.difference(built, (one) =>
      one.fromReference === null ? null : one.failed - one.fromReference,
    )
    return failure ? { foundation, failure, fromReference, excess } : []
  })
}

function odds(graded: StepRow[], { overAttempts, overChains }: Clusters) {
  const exposedSteps = (clusterOf: (row: StepRow) => string) =>
    graded.map((row) => ({
      cluster: clusterOf(row),
      stratum: stepKey(row),
      exposure: row.unnoticed ?? 0,
      failed: !row.ownPassedFirst,
    }))
  return {
    oddsPerFailure: oddsRatio(exposedSteps(overAttempts.clusterOf)),
    oddsPerFailureSameStep: oddsRatioWithinStrata(exposedSteps(overChains.clusterOf)),
  }
}

/** A chain's first step is the same task in both arms, so `atStart` pools them. */
function decompose(
  tries: FirstTry[],
  atStart: Map<string, number | undefined>,
  { overChains }: Clusters,
): Decomposition | null {
  const later = tries.flatMap((one) => {
    const [start, fromReference] = [atStart.get(one.chain), one.fromReference]
    return one.position === 1 || start === undefined || fromReference === null ? [] : { ...one, start, fromReference }
  })
  const drop = overChains.difference(later, ({ failed, start }) => failed - start)
  const harderSteps = overChains.difference(later, ({ fromReference, start }) => fromReference - start)
  const compounded = overChains.difference(later, ({ failed, fromReference }) => failed - fromReference)
  return drop && harderSteps && compounded && { drop, harderSteps, compounding: compounded }
}
