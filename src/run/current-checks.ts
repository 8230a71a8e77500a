import { buildOutline } from '../engine/index.js'
import { type Project, storeSealedFiles } from '../project/index.js'
import { Store } from '../store/index.js'
import { type Run, storePath } from './run-folder.js'

/** The sealed files as they are now, and the ids of the run's steps whose checks are no longer those that it used. */
export async function readCurrentChecks({ folder, state: { launch } }: Run, project: Project) {
  const store = new Store(storePath(folder))
  const sealed = await storeSealedFiles(project, store)
  const now = new Map(buildOutline(project, sealed, launch.attended).steps.map(({ id, keys }) => [id, keys.checks]))
  const changed = launch.outline.steps.flatMap(({ id, keys }) => (now.get(id) === keys.checks ? [] : id))
  return { store, sealed, changed }
}
