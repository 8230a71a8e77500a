import { sum } from 'd3-array'
import { count } from '../../support/index.js'
import { keyOf, listGroups } from '../group-by.js'
import type { BenchResults, Comparison, GroupName, GroupResult, Spent } from '../results.js'
import type { StepRow } from '../rows/row.js'
import { Bootstrap } from '../statistics/bootstrap.js'
import type { Study } from '../study.js'
import { type AttemptResult, areRewardsShares, summariseAttempts } from './attempts.js'
import { chooseClusters } from './clusters.js'
import { compounding } from './compounding.js'
import { attemptMeasures, recallMeasures, stepMeasures } from './group-measures.js'

interface PlannedGroup {
  name: GroupName
  /** The finished attempts, and their rows. */
  attempts: AttemptResult[]
  rows: StepRow[]
  unfinished: number
  scripted: boolean
}

/** Every measure of a study. The same rows and seed give the same results. */
export function analyse({ rows, spent }: Pick<Study, 'rows' | 'spent'>, { seed = 1 } = {}): BenchResults {
  const bootstrap = new Bootstrap(seed)
  const byGroup = listGroups(summariseAttempts(rows), ({ agent, model, arm }) => keyOf(agent, model, arm))
  const planned = byGroup.map(toPlannedGroup)
  const groups = planned.map((own) => {
    const arms = planned.filter(({ name }) => isSameAgent(name, own.name))
    return measureGroup(own, arms, bootstrap)
  })
  const comparisons = compareGroups(planned, bootstrap)
  return { format: 1, groups, comparisons, spent, seed, notes: caveats(groups, spent) }
}

function toPlannedGroup(all: [AttemptResult, ...AttemptResult[]]): PlannedGroup {
  const { agent, model, arm } = all[0]
  const attempts = all.filter(({ finished }) => finished)
  return {
    name: { agent, model, arm },
    attempts,
    rows: attempts.flatMap(({ rows }) => rows),
    unfinished: all.length - attempts.length,
    scripted: all.some(({ rows }) => rows[0]?.scripted),
  }
}

/** `arms` are all those of the same agent and model. */
function measureGroup(own: PlannedGroup, arms: PlannedGroup[], bootstrap: Bootstrap): GroupResult {
  const { name, attempts, rows, unfinished, scripted } = own
  const clusters = chooseClusters(attempts, bootstrap)
  const everyArm = arms.flatMap((arm) => arm.rows)
  return {
    ...name,
    scripted,
    hostTools: rows.some(({ hostTools }) => hostTools),
    scope: clusters.scope,
    repositories: new Set(attempts.map(({ repository }) => repository)).size,
    chains: new Set(attempts.map(({ chain }) => chain)).size,
    attempts: attempts.length,
    errors: attempts.filter(({ hasError }) => hasError).length,
    unfinished,
    ...attemptMeasures(attempts, clusters),
    ...stepMeasures(attempts, rows, clusters),
    ...compounding(rows, referenceRows(own, arms), clusters),
    recall: recallMeasures(attempts, everyArm, clusters),
  }
}

/** The rows of the arm that shows how hard each step is by itself. A custom one stands in for `reference`. */
function referenceRows(own: PlannedGroup, arms: PlannedGroup[]): StepRow[] {
  const candidates = arms.filter(({ rows }) => rows.some(({ startsFrom }) => startsFrom === 'reference'))
  if (candidates.includes(own)) return []
  return (candidates.find(({ name }) => name.arm === 'reference') ?? candidates[0])?.rows ?? []
}

/** Below this many repositories, the intervals are not held to their coverage. */
const enoughRepositories = 40

/** What a reader must know before trusting the figures. */
function caveats(groups: GroupResult[], spent: Spent): string[] {
  const unfinished = sum(groups, (group) => group.unfinished)
  const errors = sum(groups, (group) => group.errors)
  const blocked = sum(groups, ({ steps }) => steps.blocked)
  const scripted = [...new Set(groups.filter((group) => group.scripted).map(({ agent }) => agent))]
  const measured = groups.filter(({ attempts }) => attempts > 0)
  const fewest = Math.min(...measured.map(({ repositories }) => repositories))
  const hasIntervals = measured.some(({ attempts }) => attempts > 1)
  const notes = [
    scripted.length > 0 && `Scripted, or not known to be a model's score: ${scripted.join(', ')}.`,
    groups.some(({ hostTools }) => hostTools) &&
      'With --host-tools, tasks ran on the tools of the machine and not in their images, so scores may differ from Harbor’s.',
    unfinished > 0 &&
      `Left out as unfinished: ${count(unfinished, 'attempt')}. Those that end early come in first, so the figures may move.`,
    errors > 0 && `Counted as not passed: ${count(errors, 'attempt')} that ended in an error.`,
    blocked > 0 && `Counted as not passed: ${count(blocked, 'blocked step')}.`,
    measured.length > 0 && !hasIntervals && 'One attempt gives no interval, so any difference may be chance.',
    hasIntervals &&
      fewest === 1 &&
      'With one repository, an interval is for these chains only, and says nothing of other code.',
    fewest > 1 && fewest < enoughRepositories && `With ${fewest} repositories, the 95% intervals are approximate.`,
    spent.cost !== null && spent.isPartial && 'The cost of some rounds is unknown, so the total is a lower bound.',
  ]
  return notes.filter((note) => note !== false)
}

type Paired = 'completion' | 'clean' | 'regressions' | 'regressionsLeft' | 'reward' | 'solved'

const isSameAgent = (a: GroupName, b: GroupName) => a.agent === b.agent && a.model === b.model

/** Every two arms of one agent, and every two agents in one arm. */
function compareGroups(sides: PlannedGroup[], bootstrap: Bootstrap): Comparison[] {
  return sides.flatMap((a, index) =>
    sides
      .slice(index + 1)
      .filter((b) => isSameAgent(a.name, b.name) || a.name.arm === b.name.arm)
      .flatMap((b) => compare(a, b, bootstrap)),
  )
}

function compare(first: PlannedGroup, second: PlannedGroup, bootstrap: Bootstrap): Comparison | [] {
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
