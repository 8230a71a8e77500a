import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { reapply } from '../store/merge.js'
import { folderNameOf } from '../store/repository.js'
import { captureCheckout } from '../store/start.js'
import type { Store, TreeId } from '../store/store.js'
import { GitWorkspace } from '../store/workspace.js'
import { nameFor } from '../support/hash.js'
import type { Recorder } from './attempt.js'
import { type Project, withoutSealedPaths } from './project.js'
import { type State, stateOfStep } from './state.js'

/** The agent's workspace. */
export function workspaceOf(folder: string, store: Store, { started, launch }: State): GitWorkspace {
  const rules = { name: folderNameOf(started.root), ignores: started.start.ignores, copies: launch.copies }
  return new GitWorkspace(store, join(folder, 'workspace'), rules)
}

/** The checkout of one step that `tieoff open` gives a person. */
export function openedWorkspace(folder: string, workspace: GitWorkspace, step: string): GitWorkspace {
  return workspace.fork(join(folder, 'opened', nameFor(step)))
}

/** The user's checkout as it stands, which is an attended run's workspace. */
export async function snapshotCheckout(store: Store, project: Project): Promise<TreeId> {
  return store.write(await captureCheckout(project.root, store, project.isLeftOut))
}

/** In an attended run, records the checkout as the work of the step that stopped it, if it has changed since. */
export async function collectCheckout(store: Store, project: Project, recorder: Recorder, step: string): Promise<void> {
  const { work } = stateOfStep(recorder.state, step)
  const tree = await snapshotCheckout(store, project)
  if (work && tree !== work.tree) recorder.record({ type: 'mended', step, base: work.base, tree, conflicts: [] })
}

/** Records what a person has changed in opened checkouts as those steps' work. */
export async function collectMends(folder: string, store: Store, project: Project, recorder: Recorder): Promise<void> {
  for (const { id } of recorder.state.launch.outline.steps) {
    const { opened, work } = stateOfStep(recorder.state, id)
    if (!opened || !work) continue
    const workspace = openedWorkspace(folder, workspaceOf(folder, store, recorder.state), id)
    if (!existsSync(workspace.folder)) continue
    const edited = await withoutSealedPaths(project, store, opened, await workspace.snapshot())
    if (edited === opened) continue
    // The agent may have gone on since the checkout was opened, and neither's work may be lost.
    const merged = await reapply(store, opened, edited, work.tree)
    recorder.record({ type: 'mended', step: id, base: work.base, ...merged, opened: edited })
  }
}
