import { join } from 'node:path'
import type { ProgressOptions } from '../engine/index.js'
import { preflight } from '../grading/index.js'
import { type ChainFolder, chainFolderParts, type FolderPlan } from '../plan/index.js'
import type { PlanValidation } from '../run/index.js'
import { blobOf, type Files, readTreeIgnores, type Start, type Store } from '../store/index.js'
import { InputError } from '../support/index.js'
import { withGrader } from './open-grading.js'
import { PlanError, type Project } from './project.js'

/** Opens a chain folder for grading. Its start tree goes into `store`, and no repository is involved. */
export async function openChainFolder(plan: FolderPlan, store: Store): Promise<{ project: Project; start: Start }> {
  return { project: folderProject(plan), start: await storeStart(plan.folder, store) }
}

/** Does all that an attempt does before it calls the agent. */
export function validateChainFolder(plan: FolderPlan, watcher: ProgressOptions): Promise<PlanValidation> {
  const project = folderProject(plan)
  const startOf = (store: Store) => storeStart(plan.folder, store)
  return withGrader(project, watcher, startOf, async (grader, seal) => ({
    project,
    seal,
    preflight: await preflight(grader),
  }))
}

export function folderProject(plan: FolderPlan): Project {
  if (plan.problems.some(({ severity }) => severity === 'error')) throw new PlanError(plan)
  // No path of a tree is sealed: the checks lie beside the start tree, and replace whatever the agent put in their place.
  return { root: plan.folder.root, plan, copies: [], sealedTests: [], isSealed: () => false, isLeftOut: () => false }
}

async function storeStart(folder: ChainFolder, store: Store): Promise<Start> {
  const { root, startFiles, modeOf } = folder
  const stored = await store.capture(
    root,
    startFiles.map(({ from }) => from),
  )
  const files: Files = new Map(
    startFiles.flatMap(({ from, to }) => {
      const [entry, mode] = [stored.get(from), modeOf(from)]
      return entry ? [[to, mode ? `${mode} ${blobOf(entry)}` : entry] as const] : []
    }),
  )
  const tree = await store.write(files)
  if (folder.start && folder.start !== tree) {
    throw new InputError(
      `${join(root, chainFolderParts.start)} is not as it was mined: a file was added, changed or lost. Copy the folder again, or remove "start" from ${chainFolderParts.manifest} to accept the change.`,
    )
  }
  return { tree, ignores: await readTreeIgnores(store, files), submodules: [], committed: {} }
}
