import { existsSync } from 'node:fs'
import { type ProgressOptions, stateOfStep, storedLeftOutFiles, workspaceHistory } from '../engine/index.js'
import { installedPathsOf, LocalWorkspace } from '../environment/index.js'
import { chooseLimits, findStep, openGrading } from '../project/index.js'
import { InputError } from '../support/index.js'
import { loadRun } from './decisions/load-run.js'
import { withWork } from './decisions/rules.js'
import { describeHistorySource } from './history-source.js'
import { createOpenedWorkTree, createWorkTree, lockRun } from './run-folder.js'

/** Makes a checkout of a step's latest work, with its dependencies, and returns its path. */
export async function openStep(folder: string, typed: string, options: ProgressOptions = {}): Promise<string> {
  using _lock = lockRun(folder)
  const { recorder, project, store, steps } = await loadRun(folder)
  const { id, work } = withWork(findStep(steps, typed, (step) => step.id))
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
  const agentsTree = createWorkTree(folder, store, state, describeHistorySource(project, state, context))
  const workspace = new LocalWorkspace(context.runtime, createOpenedWorkTree(folder, agentsTree, id))
  const history = workspaceHistory(state, work.base)
  const failure = await workspace.prepare(work.tree, history, storedLeftOutFiles(work.leftOut))
  const warn = (message: string) => options.onProgress?.({ type: 'warning', message })
  if (failure) warn(`The plan's setup failed there: ${failure.message}`)
  const displaced = workspace.workTree.cleanSlate.lastDisplaced
  if (displaced) warn(`Ignored files that were in the way of the plan's setup are now in ${displaced}.`)
  recorder.record({ type: 'opened', step: id, base: work.base, tree: work.tree })
  return checkout.folder
}
