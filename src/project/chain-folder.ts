import { join } from 'node:path'
import { type ChainFolder, chainFolderParts, type FolderPlan } from '../plan/index.js'
import { blobOf, type Files, readTreeIgnores, type Start, type Store } from '../store/index.js'
import { InputError } from '../support/index.js'
import { PlanError, type Project } from './project.js'

/** Opens a chain folder for grading. Its start tree goes into `store`, and no repository is involved. */
export async function openChainFolder(plan: FolderPlan, store: Store): Promise<{ project: Project; start: Start }> {
  return { project: folderProject(plan), start: await storeFolderStart(plan.folder, store) }
}

export function folderProject(plan: FolderPlan): Project {
  if (plan.problems.some(({ severity }) => severity === 'error')) throw new PlanError(plan)
  // No path of a tree is sealed: the checks lie beside the start tree, and replace whatever the agent put in their place.
  return { root: plan.folder.root, plan, copies: [], sealedTests: [], isSealed: () => false, isLeftOut: () => false }
}

export async function storeFolderStart(folder: ChainFolder, store: Store): Promise<Start> {
  const { root, startFiles, modeOf } = folder
  const paths = startFiles.map(({ from }) => from)
  const stored = await store.capture(root, paths)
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
