import { sum } from 'd3-array'
import { type CheckSource, type Failure, type RecordedEvent, suiteOwner } from '../../store/index.js'
import { isNameOf } from './checks-run.js'
import type { UsageSummary } from './round-summary.js'
import type { Summary } from './summary.js'
import { failuresOf, isFalseDone, type StepTurn, workingMs } from './turns.js'

/** `unknown` is for journals that did not record it. */
export type CheckOrigin = CheckSource['source'] | 'suite' | 'unknown'

/** What the checks caught, and for how much. */
export interface RunFigures {
  /** Time in which the agent or the checks were working. */
  activeMs: number
  /** Graded rounds that the agent called done, and those of them that failed. */
  claimedDone: number
  falseDones: number
  /** Rounds whose work failed a check that the step had not failed before. One fault often fails many tests. */
  defects: number
  defectsPerHour: number | null
  /** Null unless the whole cost is known, and above zero. */
  defectsPerDollar: number | null
  /** A defect that checks of two sources caught counts for both. The suite's checks are its tests. */
  sources: { source: CheckOrigin; checks: number; defects: number }[]
}

export function computeFigures(
  events: readonly RecordedEvent[],
  turns: StepTurn[],
  summary: Summary,
  now?: number,
): RunFigures {
  const activeMs = workingMs(events, now)
  const defects = findDefects(turns)
  const cost = summary.costIsPartial ? null : summary.usage.cost
  const caught = defects.map((failures) => new Set(failures.map((failure) => sourceOf(failure, summary))))
  const startResults = events.findLast((event) => event.type === 'surveyed')?.survey
  const checks: CheckOrigin[] = [
    ...summary.steps.flatMap((step) => step.checks.map(({ source }) => source)),
    ...Object.values(startResults?.passed ?? {}).flatMap((ids) => ids.map(() => 'suite' as const)),
  ]
  return {
    activeMs,
    claimedDone: turns.filter(({ round, graded }) => graded && round?.ended?.claimedDone).length,
    falseDones: turns.filter(isFalseDone).length,
    defects: defects.length,
    defectsPerHour: activeMs > 0 ? defects.length / (activeMs / 3_600_000) : null,
    defectsPerDollar: cost ? defects.length / cost : null,
    sources: [...new Set([...checks, ...caught.flatMap((sources) => [...sources])])].map((source) => ({
      source,
      checks: checks.filter((each) => each === source).length,
      defects: caught.filter((sources) => sources.has(source)).length,
    })),
  }
}

/** The rounds that have ended. */
export function roundCount({ steps }: Summary): number {
  return sum(steps, ({ rounds }) => rounds)
}

export function agentMs(turns: StepTurn[]): number {
  return sum(turns, ({ round }) => round?.workedMs)
}

/** Null if the agent told none. */
export function tokenCount({ input, cacheRead, cacheWrite, output }: Partial<UsageSummary>): number | null {
  const told = [input, cacheRead, cacheWrite, output].filter((amount) => typeof amount === 'number')
  return told.length > 0 ? sum(told) : null
}

/** Each defect, as the failures that showed it. */
function findDefects(turns: StepTurn[]): Failure[][] {
  const seen = new Set<string>()
  const byAgent = new Set<string>()
  return turns.flatMap((turn) => {
    // A later grading, as with a result that was pinned since, is still about the work of whoever wrote last.
    if (turn.by === 'agent') byAgent.add(turn.step)
    if (turn.by === 'person') byAgent.delete(turn.step)
    const keyOf = ({ step, test }: Failure) => JSON.stringify([turn.step, step, test])
    const fresh = failuresOf(turn).filter((failure) => !seen.has(keyOf(failure)))
    for (const failure of fresh) seen.add(keyOf(failure))
    return byAgent.has(turn.step) && fresh.length > 0 ? [fresh] : []
  })
}

function sourceOf({ step, test }: Failure, { steps }: Summary): CheckOrigin {
  if (step === suiteOwner) return 'suite'
  const checks = steps.find(({ id }) => id === step)?.checks ?? []
  const check =
    checks.find(({ name }) => isNameOf(test, name)) ??
    checks.find(({ kind, name }) => kind === 'tests' && test.startsWith(name)) ??
    checks.find(({ kind }) => kind === 'tests')
  return check?.source ?? 'unknown'
}
