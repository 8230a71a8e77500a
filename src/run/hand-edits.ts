// Work that is done outside the agent's workspace: in the user's own checkout, or in one from `tieoff open`.

import { existsSync } from 'node:fs'
import {
  findLooseEnds,
  type Recorder,
  recordLeftOut,
  type StepState,
  stateOfStep,
  withoutSealedPaths,
} from '../engine/index.js'
import type { Project } from '../project/index.js'
import { captureCheckout, listExcludedFiles, reapply, type Store, type TreeId } from '../store/index.js'
import { createOpenedWorkTree, createWorkTree } from './run-folder.js'

export interface RunParts {
  folder: string
  store: Store
  project: Project
  recorder: Recorder
}

/** The user's checkout as it stands, which is an attended run's workspace. */
export async function snapshotCheckout(store: Store, project: Project): Promise<TreeId> {
  return store.write(await captureCheckout(project.root, store, project.isLeftOut))
}

async function findCheckoutExclusions({ root, isLeftOut }: Project) {
  return { folder: root, excluded: await listExcludedFiles(root, isLeftOut), isOnlyNeeded: true }
}

/** What work in the user's checkout needs and leaves out. The files themselves stay where they are. */
export async function recordCheckoutLeftOut(store: Store, project: Project, work: { base: TreeId; tree: TreeId }) {
  return recordLeftOut(store, { ...work, ...(await findCheckoutExclusions(project)) })
}

/** The checkout as a step's work, with its left-out files and unsettled conflicts. */
export async function snapshotCheckoutWork(store: Store, project: Project, step: StepState, base: TreeId) {
  const tree = await snapshotCheckout(store, project)
  const since = step.pendingRound?.since ?? step.work?.at
  const place = project.plan.folder ? undefined : await findCheckoutExclusions(project)
  return { base, tree, ...(await findLooseEnds(store, step, { base, tree, since }, place)) }
}

/** In an attended run, records the checkout as the work of the step that stopped it, if it has changed since. */
export async function recordCheckoutEdits({ store, project, recorder }: RunParts): Promise<void> {
  const { state } = recorder
  const current = project.plan.chain.steps.find(({ id }) => !state.kept.some(({ step }) => step === id))
  if (!current) return
  const step = stateOfStep(state, current.id)
  if (!step.work || step.pendingRound?.call) return
  const work = await snapshotCheckoutWork(store, project, step, step.work.base)
  if (work.tree !== step.work.tree) recorder.record({ type: 'mended', step: current.id, ...work, conflicts: [] })
}

/** Records what a person has changed in opened checkouts as those steps' work. `only` limits it to some steps. */
export async function recordHandEdits({ folder, store, project, recorder }: RunParts, only?: string[]): Promise<void> {
  for (const { id } of recorder.state.launch.outline.steps) {
    if (only && !only.includes(id)) continue
    const step = stateOfStep(recorder.state, id)
    const { opened, work } = step
    if (!opened || !work) continue
    const checkout = createOpenedWorkTree(folder, createWorkTree(folder, store, recorder.state), id)
    if (!existsSync(checkout.folder)) continue
    const edited = await withoutSealedPaths(project, store, opened, await checkout.snapshot())
    if (edited === opened) continue
    // The agent may have gone on since the checkout was opened, and neither's work may be lost.
    const merged = await reapply(store, opened, edited, work.tree)
    const { base, at: since } = work
    const place = project.plan.folder ? undefined : { folder: checkout.folder, excluded: checkout.excluded }
    const looseEnds = await findLooseEnds(store, step, { base, tree: merged.tree, since }, place)
    recorder.record({ type: 'mended', step: id, base, ...merged, opened: edited, ...looseEnds })
  }
}
