import { dirname } from 'node:path'
import { type AttemptState, fold } from '../../engine/index.js'
import { maskEvent } from '../../project/index.js'
import { openJournal, type Run } from '../../run/index.js'
import {
  attemptFolder,
  benchmarkFile,
  benchmarkSchema,
  type Finding,
  isLocked,
  type OutlineStep,
  type RecordedEvent,
  type SecretMask,
} from '../../store/index.js'
import { readJson } from '../../support/index.js'
import { computeFigures, type RunFigures } from './figures.js'
import { createReportMask } from './mask.js'
import type { StepSummary } from './step-summary.js'
import { type Summary, summarize } from './summary.js'
import { replayTurns, type StepTurn } from './turns.js'

export interface StepReport extends StepSummary, Pick<OutlineStep, 'buildsOn' | 'foundation'> {
  /** Its position in the chain. */
  index: number
  /** The steps that run before it, and that it does not need. */
  after: string[]
  isVoid: boolean
  turns: StepTurn[]
}

/** A run as its reports show it: where it stands, and how it came there. */
export interface ReportModel extends Run {
  summary: Summary
  steps: StepReport[]
  turns: StepTurn[]
  figures: RunFigures
  /** For what lies beside the journal. The rest of the model is masked already. */
  mask: SecretMask
  /** The time of the last event. */
  at: string
  /** Set for an attempt of a benchmark: that benchmark's folder, and the attempt whose first rounds this one shares. */
  within?: { benchmark: string; parent?: string; isScripted: boolean }
}

export function readReportModel(folder: string): ReportModel {
  // In this order, a run that ends meanwhile is not taken for a killed one.
  const isLive = isLocked(folder)
  const { events, parent } = openJournal(folder)
  const within = findEnclosingBenchmark(folder)
  const model = buildReportModel(folder, events, isLive)
  return { ...model, within: within && { ...within, parent: parent && dirname(parent.path) } }
}

function findEnclosingBenchmark(folder: string): ReportModel['within'] {
  const around = dirname(dirname(folder))
  const planned = readJson(benchmarkFile(around), benchmarkSchema)?.attempts.find(
    ({ id }) => attemptFolder(around, id) === folder,
  )
  return planned && { benchmark: around, isScripted: planned.scripted === true }
}

export function buildReportModel(folder: string, recorded: readonly RecordedEvent[], isLive = false): ReportModel {
  const mask = createReportMask(folder, recorded)
  const events = recorded.map((event) => maskEvent(event, mask))
  const run = { folder, state: fold(events), isLive }
  const summary = summarizeWithVoid(run)
  const turns = replayTurns(events)
  return {
    ...run,
    summary,
    steps: summary.steps.map((step, index) => buildStepReport(step, index, run.state, turns)),
    turns,
    mask,
    figures: computeFigures(events, turns, summary),
    at: events.at(-1)?.at ?? run.state.started.at,
  }
}

/** JUnit counts a blocked step as skipped, and a void run must not look that harmless. */
function summarizeWithVoid(run: Run): Summary {
  const summary = summarize(run)
  return summary.voided ? { ...summary, steps: summary.steps.map((step) => ({ ...step, status: 'error' })) } : summary
}

function buildStepReport(step: StepSummary, index: number, state: AttemptState, turns: StepTurn[]): StepReport {
  const { buildsOn = [], after = [], foundation = false } = state.launch.outline.steps[index] ?? {}
  return {
    ...step,
    index,
    buildsOn,
    after,
    foundation,
    isVoid: state.voided !== undefined,
    turns: turns.filter((turn) => turn.step === step.id),
  }
}

/** The findings of every step, each saying which step it is about. */
export function allFindings({ steps }: ReportModel): Finding[] {
  return steps.flatMap(({ id, findings }) =>
    findings.map((finding) => ({ ...finding, where: [`step ${id}`, finding.where].filter(Boolean).join(', ') })),
  )
}
