import type { EventOf, OutlineStep, PreStepResults, RecordedEvent } from '../../store/index.js'
import { groupIntoCalls, isRoundEvent, type RecordedCall, type RoundEvent } from './effort.js'

export interface StepHistory extends Pick<OutlineStep, 'id' | 'request' | 'replaces' | 'timeoutMs'> {
  roundEvents: RoundEvent[]
  calls: RecordedCall[]
  /** How its checks fared before its work. */
  probe?: PreStepResults
  gradings: EventOf<'graded'>[]
  isKept: boolean
}

/** An attempt's events, by step. */
export interface AttemptHistory {
  launch: EventOf<'launched'>
  steps: StepHistory[]
  /** Whether it came to its end, which an error is and a stop is not. */
  isFinished: boolean
  halted?: EventOf<'halted'>
  voided?: EventOf<'voided'>
}

/** Undefined for an attempt that was stopped before it began. */
export function toHistory(events: readonly RecordedEvent[]): AttemptHistory | undefined {
  const launch = events.findLast((event) => event.type === 'launched')
  if (!launch) return undefined
  const steps = launch.outline.steps.map(({ id, request, replaces, timeoutMs }): StepHistory => {
    return { id, request, replaces, timeoutMs, roundEvents: [], calls: [], gradings: [], isKept: false }
  })
  const byId = new Map(steps.map((step) => [step.id, step]))
  for (const event of events) {
    const step = 'step' in event && byId.get(event.step ?? '')
    if (!step) continue
    if (isRoundEvent(event)) step.roundEvents.push(event)
    if (event.type === 'probed') step.probe = event.probe
    if (event.type === 'graded') step.gradings.push(event)
    if (event.type === 'kept') step.isKept = true
  }
  for (const step of steps) step.calls = groupIntoCalls(step.roundEvents, launch.limits.prices)
  const latest = events.slice(events.indexOf(launch))
  const halted = latest.find((event) => event.type === 'halted')
  const voided = events.find((event) => event.type === 'voided')
  const isFinished = latest.some(({ type }) => type === 'finished') && !halted?.stopped
  return { launch, steps, isFinished: isFinished || voided !== undefined, halted, voided }
}
