import { fold } from '../../engine/index.js'
import type { StepRow } from '../../measures/index.js'
import { openJournal, type Run } from '../../run/index.js'
import { type Finding, isLocked, type OutlineStep, type RecordedEvent, type SecretMask } from '../../store/index.js'
import { type MeasuredAttempt, readAttempt, summarizeAttempt } from './attempt.js'
import { computeFigures, type RunFigures } from './figures.js'
import { createReportMask, maskEvents } from './mask.js'
import type { StepSummary } from './step-summary.js'
import { type Summary, summarize } from './summary.js'
import { replayTurns, type StepTurn } from './turns.js'

export interface StepReport extends StepSummary, Pick<OutlineStep, 'buildsOn' | 'foundation'> {
  /** Its position in the chain. */
  index: number
  /** The steps that run before it, and that it does not need. */
  after: string[]
  isVoid: boolean
  /** Whether a process is working on the run, so that a decision needs no resume. */
  isLive: boolean
  /** Its row of `steps.csv`, in an attempt of a benchmark. */
  row?: StepRow
  turns: StepTurn[]
}

/** A run as its reports show it: where it stands, and how it came there. */
export interface ReportModel extends Run {
  events: readonly RecordedEvent[]
  summary: Summary
  steps: StepReport[]
  turns: StepTurn[]
  figures: RunFigures
  /** For what lies beside the journal. The rest of the model is masked already. */
  mask: SecretMask
  /** The time of the last event. */
  at: string
  /** Set for an attempt of a benchmark. */
  within?: Pick<MeasuredAttempt, 'benchmark' | 'parent' | 'isScripted'>
}

export function readReportModel(folder: string): ReportModel {
  // In this order, a run that ends meanwhile is not taken for a killed one.
  const isLive = isLocked(folder)
  const journal = openJournal(folder)
  const attempt = readAttempt(folder, journal)
  return buildReportModel(folder, attempt?.events ?? journal.events, isLive, attempt)
}

export function buildReportModel(
  folder: string,
  recorded: readonly RecordedEvent[],
  isLive = false,
  attempt?: MeasuredAttempt,
): ReportModel {
  const mask = createReportMask(folder, recorded)
  const events = maskEvents(recorded, mask)
  const run = { folder, state: fold(events), isLive }
  const halt = (run.state.voided ?? run.state.halted)?.message
  const summary = attempt ? summarizeAttempt(summarize(run), attempt, halt) : summarize(run)
  const now = isLive ? Date.now() : undefined
  const turns = replayTurns(events, now)
  return {
    ...run,
    events,
    summary,
    steps: summary.steps.map((step, index) => ({
      ...buildStepReport(step, index, run, turns),
      row: attempt?.rows[index],
    })),
    turns,
    mask,
    figures: computeFigures(events, turns, summary, now),
    at: events.at(-1)?.at ?? run.state.started.at,
    within: attempt,
  }
}

function buildStepReport(step: StepSummary, index: number, { state, isLive }: Run, turns: StepTurn[]): StepReport {
  const { buildsOn = [], after = [], foundation = false } = state.launch.outline.steps[index] ?? {}
  return {
    ...step,
    index,
    buildsOn,
    after,
    foundation,
    isVoid: state.voided !== undefined,
    isLive,
    turns: turns.filter((turn) => turn.step === step.id),
  }
}

/** The findings of every step, each saying which step it is about. */
export function allFindings({ steps }: ReportModel): Finding[] {
  return steps.flatMap(({ id, findings }) =>
    findings.map((finding) => ({ ...finding, where: [`step ${id}`, finding.where].filter(Boolean).join(', ') })),
  )
}
