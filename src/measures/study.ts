import { existsSync } from 'node:fs'
import { join } from 'node:path'
import {
  attemptFolder,
  type Benchmark,
  benchmarkFile,
  benchmarkSchema,
  type PlannedAttempt,
  type RecordedEvent,
  readJournal,
  skippingEvents,
} from '../store/index.js'
import { InputError } from '../support/index.js'
import { annotate } from './annotations.js'
import type { Spent } from './results.js'
import { attemptRows, unbegunRows, withTaskColumns } from './rows/attempt-rows.js'
import { isCostKnown } from './rows/effort.js'
import { type AttemptHistory, toHistory } from './rows/history.js'
import type { StepRow } from './rows/row.js'
import { readValidated } from './stored.js'

/** A benchmark, read. */
export interface Study {
  benchmark: Benchmark
  /** One for each step of each attempt that was asked for, in order. */
  rows: StepRow[]
  spent: Spent
}

/** Sees an attempt that has begun. Journals are large, so none is kept once it has been read. */
export type AttemptVisitor = (rows: StepRow[], history: AttemptHistory) => void

export function readStudy(folder: string, visit?: AttemptVisitor): Study {
  const planned = readBenchmark(folder)
  const readOptions = skippingEvents(['started', 'surveyed'])
  const spent: Spent = { cost: null, isPartial: false, rounds: 0 }
  const rows = planned.attempts.flatMap((attempt) => {
    const path = join(attemptFolder(folder, attempt.id), 'journal.jsonl')
    const journal = existsSync(path) ? readJournal(path, readOptions) : undefined
    const { rows: own, history } = measureAttempt(folder, planned, attempt, journal)
    if (history) {
      addSpending(spent, history, journal?.parent?.sequence ?? 0)
      visit?.(own, history)
    }
    return own
  })
  annotate(folder, rows)
  return { benchmark: planned, rows, spent }
}

/** An attempt's rows, for `steps.csv` and for its own report. One that has not begun has no `history`. */
export function measureAttempt(
  folder: string,
  { chains, arms }: Benchmark,
  attempt: PlannedAttempt,
  journal?: { events: readonly RecordedEvent[]; parent?: { sequence: number } },
): { rows: StepRow[]; history?: AttemptHistory } {
  const chain = chains.find(({ id }) => id === attempt.chain)
  if (!chain) throw new InputError(`${benchmarkFile(folder)} lacks the chain ${attempt.chain}. Restore the file.`)
  const identity = attemptIdentity(attempt, chain.repository)
  const history = journal && toHistory(journal.events)
  // Until it has a launch of its own, a fork is only another arm's past.
  const inherited = journal?.parent?.sequence ?? 0
  if (history && history.launch.sequence >= inherited)
    return { rows: withTaskColumns(attemptRows(identity, history, inherited), chain.task), history }
  const startsFrom = arms?.find(({ name }) => name === attempt.arm)?.policy.startFrom ?? 'own'
  const unbegun = unbegunRows(identity, chain.steps ?? [''], startsFrom, attempt.error !== undefined)
  return { rows: withTaskColumns(unbegun, chain.task) }
}

export function readBenchmark(folder: string): Benchmark {
  const path = benchmarkFile(folder)
  if (existsSync(path))
    return readValidated(path, benchmarkSchema, 'Restore it, or upgrade tieoff if a newer one wrote it.')
  throw new InputError(`${folder} holds no benchmark. Give the folder that \`tieoff bench --out\` wrote.`)
}

function attemptIdentity(
  { id, chain, agent, model, scripted = false, arm, attempt }: PlannedAttempt,
  repository: string,
) {
  return { repository, chain, agent, model, scripted, arm, attempt, attemptId: id }
}

/** Adds an attempt to what a benchmark has spent. Its `inherited` events are charged to the attempt that it forked from. */
function addSpending(spent: Spent, { steps }: AttemptHistory, inherited: number): void {
  const isOwn = ({ sequence }: { sequence: number }) => sequence >= inherited
  for (const step of steps) {
    const calls = step.calls.filter(isOwn)
    spent.rounds += step.roundEvents.filter((event) => event.type === 'round-ended' && isOwn(event)).length
    spent.isPartial ||= calls.length > 0 && !isCostKnown(calls)
    for (const { usage } of calls) if (usage.cost !== undefined) spent.cost = (spent.cost ?? 0) + usage.cost
  }
}
