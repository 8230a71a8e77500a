// A decision changes how its step stands. The page goes on showing what was asked, so it needs the step as it stood before.

import { applyEvent, fold, stepStatuses } from '../../engine/index.js'
import type { EventOf, RecordedEvent } from '../../store/index.js'
import type { ReportModel } from './report-model.js'
import { type StepSummary, summarizeStep } from './step-summary.js'

export type DecisionEvent = EventOf<'approved' | 'rejected' | 'answered'>

/** A step that waited or had failed when a person began deciding. */
export interface StoppedStep {
  step: StepSummary
  /** All the steps at that moment. */
  steps: StepSummary[]
  decision?: DecisionEvent
}

export const isStopped = ({ status }: StepSummary): boolean => status === 'waiting' || status === 'failed'

const isDecision = (event?: RecordedEvent): event is DecisionEvent =>
  event?.type === 'approved' || event?.type === 'rejected' || event?.type === 'answered'

/** By step id, since the last launch. An undecided step is forgotten as soon as the run comes back to it. */
export function recallStoppedSteps({ folder, events }: ReportModel): Map<string, StoppedStep> {
  const stopped = new Map<string, StoppedStep>()
  const launch = events.findLastIndex(({ type }) => type === 'launched')
  const first = events.findIndex((event, position) => position > launch && isDecision(event))
  if (first === -1) return stopped
  const state = fold(events.slice(0, first))
  for (const event of events.slice(first)) {
    const id = ('step' in event && event.step) || ''
    if (isDecision(event)) {
      const standings = stepStatuses(state)
      const isNew = ({ step, status }: (typeof standings)[number]) =>
        (status === 'waiting' || status === 'failed') && (!stopped.has(step.id) || stopped.get(step.id)?.decision)
      const fresh = standings.filter(isNew).map(({ step }) => step.id)
      const steps = fresh.length > 0 ? standings.map((standing) => summarizeStep(folder, state, standing, [])) : []
      for (const step of steps) if (fresh.includes(step.id)) stopped.set(step.id, { step, steps })
      const entry = stopped.get(id)
      if (entry) entry.decision = event
    } else if (!stopped.get(id)?.decision) stopped.delete(id)
    applyEvent(state, event)
  }
  return stopped
}
