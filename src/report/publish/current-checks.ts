import { resolve } from 'node:path'
import { buildOutline } from '../../engine/index.js'
import type { Project } from '../../project/index.js'
import { type Run, storePath } from '../../run/index.js'
import { type Files, Store } from '../../store/index.js'

/** The sealed files as they are now, and the ids of the run's steps whose checks are no longer those that it used. */
export async function readCurrentChecks({ folder, state: { launch } }: Run, project: Project) {
  const { root, plan } = project
  const store = new Store(storePath(folder))
  const entries = await store.addFiles(plan.sealed.map((path) => resolve(root, path)))
  const sealed: Files = new Map(entries.map((entry, index) => [plan.sealed[index] ?? '', entry]))
  const now = new Map(buildOutline(project, sealed, launch.attended).steps.map(({ id, keys }) => [id, keys.checks]))
  const changed = launch.outline.steps.flatMap(({ id, keys }) => (now.get(id) === keys.checks ? [] : id))
  return { store, sealed, changed }
}
