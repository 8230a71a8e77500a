// What the holder of a run's lock does before it decides anything: it takes in what people have done meanwhile.

import { Recorder, seenWork } from '../../engine/index.js'
import { collectSecrets, createRunMask, reopenProject } from '../../project/index.js'
import { Store } from '../../store/index.js'
import { type RunParts, recordHandEdits } from '../hand-edits.js'
import { openJournal, storePath } from '../run-folder.js'
import { loadSteps } from './rules.js'
import { eventOfStored, listStoredDecisions, removeStoredDecision } from './stored-decisions.js'

/** A run's steps, with its stored decisions and what a person has changed in opened checkouts. */
export async function loadRun(folder: string) {
  const recorder = new Recorder(openJournal(folder))
  const project = await reopenProject(recorder.state)
  const parts = { folder, store: new Store(storePath(folder)), project, recorder }
  recorder.journal.mask = createRunMask(folder, collectSecrets(project, {}))
  await recordStoredDecisions(parts)
  const steps = loadSteps(recorder.state)
  await recordHandEdits(parts)
  return { ...parts, steps }
}

/** Takes in the decisions that a killed run has left. */
export async function recordLeftDecisions(folder: string): Promise<void> {
  if (listStoredDecisions(folder).length > 0) await loadRun(folder)
}

/** Moves the stored decisions into the journal. */
export async function recordStoredDecisions(parts: RunParts): Promise<void> {
  const { folder, recorder } = parts
  const decisions = listStoredDecisions(folder)
  const seenBeforeEdits = new Map(decisions.map(({ step }) => [step, seenWork(recorder.state, step)]))
  // A step must not be approved without its approver's edits. In any other checkout the person may still be at work.
  await recordHandEdits(parts, [...seenBeforeEdits.keys()])
  for (const stored of decisions) {
    const event = eventOfStored(recorder.state, stored, seenBeforeEdits.get(stored.step))
    if (event) recorder.record(event)
    removeStoredDecision(folder, stored)
  }
}
