import type { Files } from '../store/files.js'
import type { Failure } from '../store/verdict.js'
import { isWithin } from '../support/paths.js'
import type { Assignment, Grader } from './assignment.js'

/** What the engine knows of a piece of work that its tree does not show. */
export interface WorkHistory {
  /** Files that were handed to the agent with conflict markers. */
  conflicts?: string[]
}

/** What is wrong with the work whatever the checks say. */
export async function faultsOf(
  grader: Grader,
  { step }: Assignment,
  work: WorkHistory,
  snapshot: Files,
  changed: string[],
): Promise<Failure[]> {
  const fault = (test: string, message: string) => ({ test, step: step.id, message })
  const faults = changed
    .filter((path) => grader.start.submodules.some((submodule) => isWithin(path, submodule)))
    .map((path) => fault(path, 'lies in a submodule, so a change to it cannot go on the branch. Undo the change.'))
  if (changed.length === 0 && step.checks.length === 0) faults.push(fault('the request', 'No file was changed.'))
  for (const path of work.conflicts ?? []) {
    const entry = snapshot.get(path)
    const hasMarkers = entry && /^<{7} accepted\r?$/m.test((await grader.host.store.read(entry)).toString())
    if (hasMarkers) faults.push(fault(path, 'still holds conflict markers'))
  }
  return faults
}
