import { clustersOf } from '../clusters.js'
import { groupBy, keyOf } from '../group-by.js'
import { notesOn } from '../notes.js'
import { recallOf } from '../recall.js'
import type { BenchResults, GroupResult } from '../results.js'
import type { StepRow } from '../rows/row.js'
import { Bootstrap } from '../statistics/bootstrap.js'
import type { Study } from '../study.js'
import { attemptMeasures } from './attempt-measures.js'
import { type AttemptResult, summariseAttempts } from './attempts.js'
import { type ComparedGroup, comparisonsOf, isSameAgent } from './comparisons.js'
import { compounding } from './compounding.js'
import { stepMeasures } from './step-measures.js'

interface Planned extends ComparedGroup {
  /** Those of the finished attempts. */
  rows: StepRow[]
  unfinished: number
  scripted: boolean
}

/** Every measure of a study. The same rows and seed give the same results. */
export function analyse({ rows, spent }: Pick<Study, 'rows' | 'spent'>, { seed = 1 } = {}): BenchResults {
  const bootstrap = new Bootstrap(seed)
  const planned = groupBy(summariseAttempts(rows), ({ agent, model, arm }) => keyOf(agent, model, arm)).map(plannedOf)
  const groups = planned.map((own) => {
    const arms = planned.filter(({ name }) => isSameAgent(name, own.name))
    return groupOf(own, arms, bootstrap)
  })
  return {
    format: 1,
    groups,
    comparisons: comparisonsOf(planned, bootstrap),
    spent,
    seed,
    notes: notesOn(groups, spent),
  }
}

function plannedOf(all: [AttemptResult, ...AttemptResult[]]): Planned {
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
function groupOf(own: Planned, arms: Planned[], bootstrap: Bootstrap): GroupResult {
  const { name, attempts, rows, unfinished, scripted } = own
  const clusters = clustersOf(attempts, bootstrap)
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
    ...compounding(rows, referenceFor(own, arms), clusters),
    recall: recallOf(attempts, everyArm, clusters),
  }
}

/** The rows of the arm that shows how hard each step is by itself. A custom one stands in for `reference`. */
function referenceFor(own: Planned, arms: Planned[]): StepRow[] {
  const candidates = arms.filter(({ rows }) => rows.some(({ startsFrom }) => startsFrom === 'reference'))
  if (candidates.includes(own)) return []
  return (candidates.find(({ name }) => name.arm === 'reference') ?? candidates[0])?.rows ?? []
}
