// An attempt of a benchmark is judged by its rows in `steps.csv`. The engine's statuses say what a run may build on and
// what waits for a person, which is another question.

import { dirname } from 'node:path'
import type { Outcome, Status } from '../../engine/index.js'
import {
  type AttemptOutcome,
  attemptOutcome,
  measureAttempt,
  measuredFailures,
  type StepRow,
  summariseAttempts,
} from '../../measures/index.js'
import {
  attemptFolder,
  benchmarkFile,
  benchmarkSchema,
  type Failure,
  type RecordedEvent,
  type Verdict,
} from '../../store/index.js'
import { readJson } from '../../support/index.js'
import type { StepSummary } from './step-summary.js'
import type { Summary } from './summary.js'

export interface MeasuredAttempt {
  /** The benchmark's folder, and that of the attempt whose first rounds this one shares. */
  benchmark: string
  parent?: string
  isScripted: boolean
  outcome: AttemptOutcome
  rows: StepRow[]
  /** Why it could not begin. */
  error?: string
  /** Its journal, with each verdict as the rows judge it. */
  events: readonly RecordedEvent[]
}

/** Undefined for a folder that is no attempt of a benchmark. */
export function readAttempt(
  folder: string,
  journal: { events: readonly RecordedEvent[]; parent?: { path: string; sequence: number } },
): MeasuredAttempt | undefined {
  const around = dirname(dirname(folder))
  const benchmark = readJson(benchmarkFile(around), benchmarkSchema)
  const planned = benchmark?.attempts.find(({ id }) => attemptFolder(around, id) === folder)
  if (!benchmark || !planned) return undefined
  const { rows, history } = measureAttempt(around, benchmark, planned, journal)
  const failures = history && measuredFailures(history)
  const judge = (event: RecordedEvent): RecordedEvent =>
    event.type === 'graded' ? { ...event, verdict: withFailures(event.verdict, failures?.get(event.sequence)) } : event
  return {
    benchmark: around,
    parent: journal.parent && dirname(journal.parent.path),
    isScripted: planned.scripted === true,
    outcome: summariseAttempts(rows).map(attemptOutcome)[0] ?? 'unfinished',
    rows,
    error: history ? undefined : planned.error,
    events: history ? journal.events.map(judge) : journal.events.slice(0, 2),
  }
}

const unapproved = 'It passes only with the agent’s edits to tests or settings, which nobody approves in a benchmark.'

function withFailures({ needsApproval, ...verdict }: Verdict, failures: Failure[] = verdict.failures): Verdict {
  return { ...verdict, failures, notes: needsApproval ? [...verdict.notes, unapproved] : verdict.notes }
}

const outcomes: Record<AttemptOutcome, Outcome> = {
  clean: 'passed',
  completed: 'passed',
  failed: 'failed',
  error: 'error',
  unfinished: 'waiting',
}

const stopped = 'The attempt was stopped before its end. Repeat the `tieoff bench` command to go on.'

/** `halt` is what the journal says of why the attempt ended early. */
export function summarizeAttempt(summary: Summary, attempt: MeasuredAttempt, halt: string | undefined): Summary {
  const { outcome, rows } = attempt
  const isStopped = outcome === 'unfinished' && !summary.running
  return {
    ...summary,
    outcome: isStopped ? 'error' : outcomes[outcome],
    attemptOutcome: outcome,
    error: attempt.error ?? halt ?? (isStopped ? stopped : null),
    steps: summary.steps.map((step, index) => {
      const status = statusOfRow(rows[index], step)
      const blockedBy = status === 'blocked' ? step.blockedBy : null
      return { ...step, status, blockedBy, waitsFor: null, restsOn: [], advice: null }
    }),
  }
}

function statusOfRow(row: StepRow | undefined, { proof }: StepSummary): Status {
  if (row?.status !== 'passed') return row?.status ?? 'pending'
  return proof.length > 0 ? 'verified' : 'no-regressions'
}
