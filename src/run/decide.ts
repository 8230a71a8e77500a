import { existsSync } from 'node:fs'
import {
  type ProgressOptions,
  Recorder,
  type Status,
  type StepWork,
  stateOfStep,
  stepStatuses,
  storedLeftOutFiles,
  workspaceHistory,
} from '../engine/index.js'
import { installedPathsOf, LocalWorkspace } from '../environment/index.js'
import {
  chooseLimits,
  collectSecrets,
  createRunMask,
  findStep,
  openGradingContext,
  type Project,
} from '../project/index.js'
import { Store } from '../store/index.js'
import { InputError } from '../support/index.js'
import { createOpenedWorkTree, createWorkTree, recordHandEdits } from './hand-edits.js'
import { lockRun, openJournal, type Run, storePath } from './run-folder.js'
import { reopenProject } from './start.js'

interface Subject {
  id: string
  /** As it was before any edits in an opened checkout were taken in. */
  status: Status
  work: StepWork
  recorder: Recorder
  project: Project
  store: Store
}

/** Lets a person act on one step's work, including what they have changed in its opened checkout. */
async function actOn<T>(folder: string, typed: string, act: (subject: Subject) => T | Promise<T>): Promise<T> {
  const lock = lockRun(folder)
  try {
    const recorder = new Recorder(openJournal(folder))
    const { step, status } = findStep(stepStatuses(recorder.state), typed, (standing) => standing.step.id)
    const [project, store] = [await reopenProject(recorder.state), new Store(storePath(folder))]
    recorder.journal.mask = createRunMask(folder, collectSecrets(project, {}))
    await recordHandEdits(folder, store, project, recorder)
    const { work } = stateOfStep(recorder.state, step.id)
    if (!work)
      throw new InputError(
        `Step ${step.id} is ${status}, and has no work yet. \`tieoff status\` shows where the run stands.`,
      )
    return await act({ id: step.id, status, work, recorder, project, store })
  } finally {
    lock.release()
  }
}

export function approveStep(folder: string, step: string): Promise<Run> {
  return actOn(folder, step, ({ id, status, work, recorder }) => {
    const own = stateOfStep(recorder.state, id)
    // A mend that was taken in earlier has left the step ungraded. It is graded in full before it counts.
    if (status !== 'waiting' && !(status === 'pending' && (work.by === 'person' || own.approval))) {
      const advice =
        status === 'failed'
          ? ` Approval cannot pass a failed check: mend the work (\`tieoff open ${id}\`) or the check, then resume.`
          : ''
      throw new InputError(`Step ${id} is ${status}, not waiting for a person.${advice}`)
    }
    if (status === 'waiting' || !own.approval) recorder.record({ type: 'approved', step: id, tree: work.tree })
    return { folder, state: recorder.state, isLive: false }
  })
}

export function rejectStep(folder: string, step: string, reason: string): Promise<Run> {
  if (reason.trim() === '')
    throw new InputError('--reason is empty. Say what is wrong, since the agent is told just that.')
  return actOn(folder, step, ({ id, recorder }) => {
    recorder.record({ type: 'rejected', step: id, reason })
    return { folder, state: recorder.state, isLive: false }
  })
}

/** Makes a checkout of a step's latest work, with its dependencies, and returns its path. */
export function openStep(folder: string, step: string, watcher: ProgressOptions = {}): Promise<string> {
  return actOn(folder, step, async ({ id, work, recorder, project, store }) => {
    if (recorder.state.launch.attended)
      throw new InputError(`This run works in your own checkout, so step ${id}'s work is already there.`)
    const workspace = createOpenedWorkTree(folder, createWorkTree(folder, store, recorder.state), id)
    const [installed] = installedPathsOf(workspace)
    const isWhole = existsSync(workspace.folder) && existsSync(installed)
    if (stateOfStep(recorder.state, id).opened === work.tree && isWhole) return workspace.folder
    const roundLimitMs = chooseLimits({}, project.plan.chain.settings).timeoutMs
    const { grader } = await openGradingContext(project, store, recorder.state.started.start, {
      signal: watcher.signal,
      roundLimitMs,
    })
    try {
      // Until the checkout is whole, what it holds must not be taken for a person's edits.
      recorder.record({ type: 'closed', step: id })
      const failure = await new LocalWorkspace(grader.runtime, workspace).prepare(
        work.tree,
        workspaceHistory(recorder.state, work.base),
        storedLeftOutFiles(work.leftOut),
      )
      if (failure)
        watcher.onProgress?.({ type: 'warning', message: `The plan's setup failed there: ${failure.message}` })
      recorder.record({ type: 'opened', step: id, base: work.base, tree: work.tree })
      return workspace.folder
    } finally {
      grader.installations.close()
    }
  })
}
