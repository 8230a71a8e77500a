import { existsSync } from 'node:fs'
import { join } from 'node:path'
import {
  type AttemptState,
  findUnsettledConflicts,
  type Recorder,
  recordLeftOut,
  type StepState,
  stateOfStep,
  type WorkInFolder,
} from '../engine/index.js'
import { type Project, withoutSealedPaths } from '../project/index.js'
import {
  captureCheckout,
  folderNameOf,
  GitWorkTree,
  hasSecretName,
  type LeftOut,
  listExcludedFiles,
  reapply,
  type Store,
  type TreeId,
} from '../store/index.js'
import { safeName } from '../support/index.js'

/** The agent's workspace. */
export function createWorkTree(
  folder: string,
  store: Store,
  { started, launch, everCopied }: AttemptState,
): GitWorkTree {
  // The user may have ignored or removed a secret file since, while the workspace still has its copy.
  const copies = [...new Set([...launch.copies, ...[...everCopied].filter(hasSecretName)])]
  const { ignores, tree: start } = started.start
  return new GitWorkTree(store, join(folder, 'workspace'), {
    name: folderNameOf(started.root),
    ignores,
    start,
    copies,
  })
}

/** The checkout of one step that `tieoff open` gives a person. */
export function createOpenedWorkTree(folder: string, workspace: GitWorkTree, step: string): GitWorkTree {
  return workspace.fork(join(folder, 'opened', safeName(step)), { keepsHistory: true })
}

/** The user's checkout as it stands, which is an attended run's workspace. */
export async function snapshotCheckout(store: Store, project: Project): Promise<TreeId> {
  return store.write(await captureCheckout(project.root, store, project.isLeftOut))
}

/** What work in the user's checkout needs and leaves out. The files themselves stay where they are. */
export async function recordCheckoutLeftOut(
  store: Store,
  project: Project,
  work: Omit<WorkInFolder, 'folder' | 'excluded'>,
): Promise<LeftOut[] | undefined> {
  if (project.plan.folder) return undefined
  const excluded = await listExcludedFiles(project.root, project.isLeftOut)
  return recordLeftOut(store, { ...work, folder: project.root, excluded, isOnlyNeeded: true })
}

/** The checkout as a step's work, with what it leaves open. */
export async function snapshotCheckoutWork(store: Store, project: Project, step: StepState, base: TreeId) {
  const tree = await snapshotCheckout(store, project)
  const since = step.workingSince ?? step.work?.at
  const leftOut = await recordCheckoutLeftOut(store, project, { base, tree, since, earlier: step.work?.leftOut })
  return { base, tree, leftOut, unsettled: await findUnsettledConflicts(store, step, tree) }
}

/** In an attended run, records the checkout as the work of the step that stopped it, if it has changed since. */
export async function recordCheckoutEdits(
  store: Store,
  project: Project,
  recorder: Recorder,
  step: string,
): Promise<void> {
  const own = stateOfStep(recorder.state, step)
  if (!own.work) return
  const work = await snapshotCheckoutWork(store, project, own, own.work.base)
  if (work.tree !== own.work.tree) recorder.record({ type: 'mended', step, ...work, conflicts: [] })
}

/** Records what a person has changed in opened checkouts as those steps' work. */
export async function recordHandEdits(
  folder: string,
  store: Store,
  project: Project,
  recorder: Recorder,
): Promise<void> {
  for (const { id } of recorder.state.launch.outline.steps) {
    const step = stateOfStep(recorder.state, id)
    const { opened, work } = step
    if (!opened || !work) continue
    const workspace = createOpenedWorkTree(folder, createWorkTree(folder, store, recorder.state), id)
    if (!existsSync(workspace.folder)) continue
    const edited = await withoutSealedPaths(project, store, opened, await workspace.snapshot())
    if (edited === opened) continue
    // The agent may have gone on since the checkout was opened, and neither's work may be lost.
    const merged = await reapply(store, opened, edited, work.tree)
    const { base, at: since, leftOut: earlier } = work
    const place = { folder: workspace.folder, excluded: workspace.excluded }
    const leftOut = project.plan.folder
      ? undefined
      : await recordLeftOut(store, { ...place, base, tree: merged.tree, since, earlier })
    const unsettled = await findUnsettledConflicts(store, step, merged.tree)
    recorder.record({ type: 'mended', step: id, base, ...merged, opened: edited, leftOut, unsettled })
  }
}
