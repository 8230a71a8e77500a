// Only the process that holds a run's lock writes its journal. A decision that is made meanwhile waits in a file of its own.

import { randomUUID } from 'node:crypto'
import { mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { type AttemptState, applyEvent, isSameWork, seenWork } from '../../engine/index.js'
import type { JournalEvent } from '../../store/index.js'
import { listFolder, readJson, removePath } from '../../support/index.js'
import { readRun } from '../run-folder.js'
import { judgeDecision, loadSteps, type StepDecision } from './rules.js'

const storedSchema = z.object({
  step: z.string(),
  decision: z.enum(['approved', 'rejected', 'answered']),
  text: z.string(),
  seen: z.string(),
})

export type StoredDecision = Required<StepDecision> & { id: string }

const pathOf = (folder: string, id: string) => join(folder, 'decisions', `${id}.json`)

/** The sandbox hides the run's folder. An agent without one could write there, and so approve its own work. */
export function acceptsDecisionsWhileLive({ launch }: AttemptState): boolean {
  return launch.isolation === 'enforced' && !launch.attended
}

export function storeDecision(folder: string, decision: Required<StepDecision>): void {
  const path = pathOf(folder, `${Date.now()}-${randomUUID()}`)
  mkdirSync(join(folder, 'decisions'), { recursive: true })
  writeFileSync(`${path}.new`, JSON.stringify(decision), { flush: true })
  renameSync(`${path}.new`, path)
}

/** Oldest first. A kill may have left one that the journal has already: see `AttemptState.takenDecisions`. */
export function listStoredDecisions(folder: string): StoredDecision[] {
  const names = listFolder(join(folder, 'decisions')).filter((name) => name.endsWith('.json'))
  return names.sort().flatMap((name) => {
    const id = name.slice(0, -'.json'.length)
    const stored = readJson(pathOf(folder, id), storedSchema)
    return stored ? { ...stored, id } : []
  })
}

export function removeStoredDecision(folder: string, { id }: StoredDecision): void {
  removePath(pathOf(folder, id))
}

/**
 * What a stored decision adds to the journal as that now stands: itself, its refusal, or nothing if it is there already.
 * `beforeEdits` names the step's work before the edits in its opened checkout were taken in.
 */
export function eventOfStored(
  state: AttemptState,
  stored: StoredDecision,
  beforeEdits?: string,
): JournalEvent | undefined {
  const { id, step, decision, text } = stored
  if (state.takenDecisions.has(id)) return undefined
  const refuse = (message: string) => ({ type: 'decision-refused' as const, step, decision, text, message, stored: id })
  if (!acceptsDecisionsWhileLive(state))
    return refuse(
      'The run had no enforced seal, so the agent may have made this decision. If it is yours, make it again.',
    )
  const loaded = loadSteps(state).find((each) => each.id === step)
  if (!loaded?.state.work) return refuse(`Step ${step} has no work in this run.`)
  // What a person had to say about the work holds even if it has been moved or graded since, or they have edited it.
  const now = seenWork(state, step)
  const seen = decision !== 'approved' && isSameWork(stored.seen, beforeEdits ?? now) ? now : stored.seen
  const { refusal, event } = judgeDecision(state, { ...loaded, work: loaded.state.work }, { ...stored, seen })
  return refusal ? refuse(refusal) : event && { ...event, stored: id }
}

/** A run's state as it will be once the stored decisions are taken in. */
export function readStateWithDecisions(folder: string): AttemptState {
  // In this order, none is missed that moves to the journal meanwhile.
  const decisions = listStoredDecisions(folder)
  const { state } = readRun(folder)
  for (const stored of decisions) {
    const event = eventOfStored(state, stored)
    if (event) applyEvent(state, { ...event, sequence: state.sequence, at: new Date().toISOString() })
  }
  return state
}
