import { existsSync } from 'node:fs'
import { type AttemptState, fold } from '../../engine/index.js'
import { createJournal, journalPath } from '../../run/index.js'
import {
  attemptFolder,
  Journal,
  type JournalEvent,
  type PlannedAttempt,
  type Policy,
  type RecordedEvent,
} from '../../store/index.js'
import { removePath } from '../../support/index.js'

type Parent = { path: string; sequence: number }

const attemptJournalPath = (out: string, id: string) => journalPath(attemptFolder(out, id))
const isFailure = (event: RecordedEvent) => event.type === 'graded' && event.verdict.failures.length > 0

export function openAttemptJournal(out: string, id: string): Journal | undefined {
  return existsSync(attemptJournalPath(out, id)) ? new Journal(attemptJournalPath(out, id)) : undefined
}

/** Whether an attempt has come to its end. One that met an error has not: it is opened again. */
export function isOver(state: AttemptState): boolean {
  return state.isAtRest && (!state.halted || state.voided !== undefined)
}

/** Whether a step has failed for the first time, and nothing that depends on the policy has followed. */
export function isAtFork({ events }: Journal): boolean {
  const index = events.findIndex(isFailure)
  return index !== -1 && !events.slice(index).some(({ type }) => type === 'round-started' || type === 'kept')
}

/** Where an attempt's forks leave its journal, once it has got there. */
export function forkPoint({ path, events }: Journal): Parent | undefined {
  const index = events.findIndex(isFailure)
  return index === -1 ? undefined : { path, sequence: index + 1 }
}

/** If a lead ended with no failure, its forks end as it did, even if that was in an error. */
export function shareEnding(out: string, { id }: PlannedAttempt, policy: Policy, lead: Journal): void {
  const { launch, isAtRest, halted } = fold(lead.events)
  if (!isAtRest || halted?.stopped) return
  const sequence = halted?.sequence ?? lead.events.length - 1
  const ending = [{ ...launch, policy }, ...lead.events.slice(sequence)].map(
    ({ sequence, at, ...event }) => event as JournalEvent,
  )
  createJournal(attemptFolder(out, id), ending, (text) => text, { path: lead.path, sequence })
}

/** A fork that only shared an error has done nothing yet, and forks anew when the error has been got past. */
export function forgetSharedError(out: string, { id }: PlannedAttempt): void {
  const journal = openAttemptJournal(out, id)
  if (journal?.parent && !forkPoint(journal) && !isOver(fold(journal.events))) removePath(journal.path)
}
