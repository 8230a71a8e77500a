import { dirname } from 'node:path'
import { fold } from '../../engine/fold.js'
import { maskEvent } from '../../engine/mask.js'
import { journalOf, type Run } from '../../engine/runs.js'
import type { State } from '../../engine/state.js'
import { attemptIn, benchmark, benchmarkIn } from '../../store/benchmark.js'
import type { OutlineStep, RecordedEvent } from '../../store/events.js'
import type { Finding } from '../../store/findings.js'
import { isLocked } from '../../store/lock.js'
import type { Mask } from '../../store/secrets.js'
import { readJson } from '../../support/json.js'
import { reportMask } from '../mask.js'
import { type StepSummary, type Summary, summarize } from '../summary.js'
import { type Figures, figuresOf } from './figures.js'
import { type Turn, turnsOf } from './turns.js'

export interface StepStory extends StepSummary, Pick<OutlineStep, 'buildsOn' | 'foundation'> {
  /** Its position in the chain. */
  index: number
  isApproved: boolean
  isVoid: boolean
  turns: Turn[]
}

/** A run as its reports tell it: where it stands, and how it came there. */
export interface Story extends Run {
  summary: Summary
  steps: StepStory[]
  turns: Turn[]
  figures: Figures
  /** For what lies beside the journal. The rest of the story is masked already. */
  mask: Mask
  /** The time of the last event. */
  at: string
  /** Set for an attempt of a benchmark: that benchmark's folder, and the attempt whose first rounds this one shares. */
  within?: { benchmark: string; parent?: string; isScripted: boolean }
}

export function readStory(folder: string): Story {
  // In this order, a run that ends meanwhile is not taken for a killed one.
  const isLive = isLocked(folder)
  const { events, parent } = journalOf(folder)
  const within = benchmarkAround(folder)
  return { ...storyOf(folder, events, isLive), within: within && { ...within, parent: parent && dirname(parent.path) } }
}

function benchmarkAround(folder: string): Story['within'] {
  const around = dirname(dirname(folder))
  const planned = readJson(benchmarkIn(around), benchmark)?.attempts.find(({ id }) => attemptIn(around, id) === folder)
  return planned && { benchmark: around, isScripted: planned.scripted === true }
}

export function storyOf(folder: string, recorded: readonly RecordedEvent[], isLive = false): Story {
  const mask = reportMask(folder, recorded)
  const events = recorded.map((event) => maskEvent(event, mask))
  const run = { folder, state: fold(events), isLive }
  const summary = vouchedFor(run)
  const turns = turnsOf(events)
  return {
    ...run,
    summary,
    steps: summary.steps.map((step, index) => stepStory(step, index, run.state, turns)),
    turns,
    mask,
    figures: figuresOf(events, turns, summary),
    at: events.at(-1)?.at ?? run.state.started.at,
  }
}

/** JUnit counts a blocked step as skipped, and a void run must not look that harmless. */
function vouchedFor(run: Run): Summary {
  const summary = summarize(run)
  return summary.voided ? { ...summary, steps: summary.steps.map((step) => ({ ...step, status: 'error' })) } : summary
}

function stepStory(step: StepSummary, index: number, state: State, turns: Turn[]): StepStory {
  const { buildsOn = [], foundation = false } = state.launch.outline.steps[index] ?? {}
  return {
    ...step,
    index,
    buildsOn,
    foundation,
    isApproved: state.steps.get(step.id)?.approval !== undefined,
    isVoid: state.voided !== undefined,
    turns: turns.filter((turn) => turn.step === step.id),
  }
}

/** The findings of every step, each saying which step it is about. */
export function findingsOf({ steps }: Story): Finding[] {
  return steps.flatMap(({ id, findings }) =>
    findings.map((finding) => ({ ...finding, where: [`step ${id}`, finding.where].filter(Boolean).join(', ') })),
  )
}
