import { keyOf } from '../group-by.js'
import type { Comparison, GroupName } from '../results.js'
import type { Bootstrap } from '../statistics/bootstrap.js'
import { type AttemptResult, areRewardsShares } from './attempts.js'
import { chooseClusters } from './clusters.js'

/** A group, and its finished attempts. */
export interface ComparedGroup {
  name: GroupName
  attempts: AttemptResult[]
}

type Paired = 'completion' | 'clean' | 'regressions' | 'regressionsLeft' | 'reward' | 'solved'

export const isSameAgent = (a: GroupName, b: GroupName) => a.agent === b.agent && a.model === b.model

/** Every two arms of one agent, and every two agents in one arm. */
export function compareGroups(sides: ComparedGroup[], bootstrap: Bootstrap): Comparison[] {
  return sides.flatMap((a, index) =>
    sides
      .slice(index + 1)
      .filter((b) => isSameAgent(a.name, b.name) || a.name.arm === b.name.arm)
      .flatMap((b) => compare(a, b, bootstrap)),
  )
}

function compare(first: ComparedGroup, second: ComparedGroup, bootstrap: Bootstrap): Comparison | [] {
  const pairKey = ({ chain, attempt }: AttemptResult) => keyOf(chain, attempt)
  const others = new Map(second.attempts.map((attempt) => [pairKey(attempt), attempt]))
  const pairs = first.attempts.flatMap((a) => {
    const b = others.get(pairKey(a))
    return b ? { repository: a.repository, chain: a.chain, attemptId: a.attemptId, a, b } : []
  })
  if (pairs.length === 0) return []
  const { scope, overAttempts } = chooseClusters(pairs, bootstrap)
  const isShare = (measure: Paired) => measure !== 'reward' || areRewardsShares(pairs.flatMap(({ a, b }) => [a, b]))
  const difference = (measure: Paired) =>
    overAttempts[isShare(measure) ? 'difference' : 'unbounded'](pairs, ({ a, b }) =>
      a[measure] === null || b[measure] === null ? null : Number(b[measure]) - Number(a[measure]),
    )
  return {
    between: isSameAgent(first.name, second.name) ? 'arms' : 'agents',
    a: first.name,
    b: second.name,
    pairs: pairs.length,
    scope,
    completion: difference('completion'),
    clean: difference('clean'),
    requests: overAttempts.difference(pairs, ({ a, b }) => ({
      sum: b.requests.sum - a.requests.sum,
      weight: a.requests.weight,
    })),
    regressions: difference('regressions'),
    regressionsLeft: difference('regressionsLeft'),
    meanReward: difference('reward'),
    solveRate: difference('solved'),
  }
}
