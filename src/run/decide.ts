import { existsSync } from 'node:fs'
import {
  type ProgressOptions,
  Recorder,
  stateOfStep,
  stepStatuses,
  storedLeftOutFiles,
  workspaceHistory,
} from '../engine/index.js'
import { installedPathsOf, LocalWorkspace } from '../environment/index.js'
import { chooseLimits, collectSecrets, createRunMask, findStep, openGrading, reopenProject } from '../project/index.js'
import { Store } from '../store/index.js'
import { InputError } from '../support/index.js'
import { recordHandEdits } from './hand-edits.js'
import { createOpenedWorkTree, createWorkTree, lockRun, openJournal, type Run, storePath } from './run-folder.js'

export async function approveStep(folder: string, typed: string): Promise<Run> {
  using _lock = lockRun(folder)
  const { id, status, work, recorder } = await loadStep(folder, typed)
  // Edits that were taken in earlier have left the step ungraded. It is graded in full before it counts.
  const isAheadOfGrading = status === 'pending' && (work.by === 'person' || work.approval !== undefined)
  if (status !== 'waiting' && !isAheadOfGrading) {
    const advice = ` Approval cannot pass a failed check: mend the work (\`tieoff open ${id}\`) or the check, then resume.`
    throw new InputError(`Step ${id} is ${status}, not waiting for a person.${status === 'failed' ? advice : ''}`)
  }
  if (status === 'waiting' || !work.approval) recorder.record({ type: 'approved', step: id, tree: work.tree })
  return { folder, state: recorder.state, isLive: false }
}

export async function rejectStep(folder: string, typed: string, reason: string): Promise<Run> {
  if (reason.trim() === '')
    throw new InputError('--reason is empty. Say what is wrong, since the agent is told just that.')
  using _lock = lockRun(folder)
  const { id, recorder } = await loadStep(folder, typed)
  recorder.record({ type: 'rejected', step: id, reason })
  return { folder, state: recorder.state, isLive: false }
}

/** Makes a checkout of a step's latest work, with its dependencies, and returns its path. */
export async function openStep(folder: string, typed: string, options: ProgressOptions = {}): Promise<string> {
  using _lock = lockRun(folder)
  const { id, work, recorder, project, store } = await loadStep(folder, typed)
  const { state } = recorder
  if (state.launch.attended)
    throw new InputError(`This run works in your own checkout, so step ${id}'s work is already there.`)
  const checkout = createOpenedWorkTree(folder, createWorkTree(folder, store, state), id)
  const [installed] = installedPathsOf(checkout)
  const isWhole = existsSync(checkout.folder) && existsSync(installed)
  if (stateOfStep(state, id).opened === work.tree && isWhole) return checkout.folder

  const roundLimitMs = chooseLimits({}, project.plan.chain.settings).timeoutMs
  using context = await openGrading(project, store, state.started.start, { signal: options.signal, roundLimitMs })
  // Until the checkout is whole, what it holds must not be taken for a person's edits.
  recorder.record({ type: 'closed', step: id })
  const workspace = new LocalWorkspace(context.runtime, checkout)
  const history = workspaceHistory(state, work.base)
  const failure = await workspace.prepare(work.tree, history, storedLeftOutFiles(work.leftOut))
  if (failure) options.onProgress?.({ type: 'warning', message: `The plan's setup failed there: ${failure.message}` })
  recorder.record({ type: 'opened', step: id, base: work.base, tree: work.tree })
  return checkout.folder
}

/** A step's work, with what a person has changed in its opened checkout. `status` is from before those changes. */
async function loadStep(folder: string, typed: string) {
  const recorder = new Recorder(openJournal(folder))
  const { step, status } = findStep(stepStatuses(recorder.state), typed, (each) => each.step.id)
  const project = await reopenProject(recorder.state)
  const store = new Store(storePath(folder))
  recorder.journal.mask = createRunMask(folder, collectSecrets(project, {}))
  await recordHandEdits({ folder, store, project, recorder })
  const { id } = step
  const { work } = stateOfStep(recorder.state, id)
  if (!work)
    throw new InputError(`Step ${id} is ${status}, and has no work yet. \`tieoff status\` shows where the run stands.`)
  return { id, status, work, recorder, project, store }
}
