import { existsSync, renameSync } from 'node:fs'
import { fold } from '../engine/fold.js'
import { journalIn } from '../engine/runs.js'
import type { State } from '../engine/state.js'
import { attemptIn, type PlannedAttempt } from '../store/benchmark.js'
import type { Event, Policy, RecordedEvent } from '../store/events.js'
import { Journal } from '../store/journal.js'
import type { Mask } from '../store/secrets.js'
import { removePath } from '../support/paths.js'

type Parent = { path: string; sequence: number }

const journalPath = (out: string, id: string) => journalIn(attemptIn(out, id))
const isFailure = (event: RecordedEvent) => event.type === 'graded' && event.verdict.failures.length > 0

export function journalOf(out: string, id: string): Journal | undefined {
  return existsSync(journalPath(out, id)) ? new Journal(journalPath(out, id)) : undefined
}

/** Whether an attempt has come to its end. One that met an error has not: it is taken up again. */
export function isOver(state: State): boolean {
  return state.isAtRest && (!state.halted || state.voided !== undefined)
}

/** Whether a step has failed for the first time, and nothing that depends on the policy has followed. */
export function isAtFork({ events }: Journal): boolean {
  const index = events.findIndex(isFailure)
  return index !== -1 && !events.slice(index).some(({ type }) => type === 'round-started' || type === 'kept')
}

/** Where an attempt's forks part from it, once it has got there. */
export function forkOf({ path, events }: Journal): Parent | undefined {
  const index = events.findIndex(isFailure)
  return index === -1 ? undefined : { path, sequence: index + 1 }
}

/** Writes a journal whole or not at all. */
export function beginJournal(out: string, id: string, events: Event[], mask: Mask, parent?: Parent): Journal {
  const draft = Journal.create(`${journalPath(out, id)}.draft`, parent)
  draft.mask = mask
  for (const event of events) draft.append(event, draft.events.length)
  renameSync(draft.path, journalPath(out, id))
  return new Journal(journalPath(out, id))
}

/** An attempt that ended with no failure speaks for its forks: they end as it did, even if that was in an error. */
export function shareEnding(out: string, { id }: PlannedAttempt, policy: Policy, lead: Journal): void {
  const { launch, isAtRest, halted } = fold(lead.events)
  if (!isAtRest || halted?.stopped) return
  const sequence = halted?.sequence ?? lead.events.length - 1
  const ending = [{ ...launch, policy }, ...lead.events.slice(sequence)].map(
    ({ sequence, at, ...event }) => event as Event,
  )
  beginJournal(out, id, ending, (text) => text, { path: lead.path, sequence })
}

/** A fork that only shared an error has done nothing yet, and forks anew when the error has been got past. */
export function forgetSharedError(out: string, { id }: PlannedAttempt): void {
  const journal = journalOf(out, id)
  if (journal?.parent && !forkOf(journal) && !isOver(fold(journal.events))) removePath(journal.path)
}
