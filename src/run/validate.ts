import { type ProgressOptions, reportPreflight } from '../engine/index.js'
import { preflight } from '../grading/index.js'
import type { Plan } from '../plan/index.js'
import { folderProject, openProject, storeFolderStart, withGrading } from '../project/index.js'
import { captureStart, type Store } from '../store/index.js'
import { checkRunners } from './check-runners.js'

/** Does all that a run, or an attempt at a chain folder, does before it calls the agent. */
export async function validatePlan(root: string, plan: Plan, from: string | undefined, options: ProgressOptions = {}) {
  const { folder } = plan
  const project = folder ? folderProject({ ...plan, folder }) : await openProject(root, plan)
  const storeStart = (store: Store) =>
    folder ? storeFolderStart(folder, store) : captureStart(root, store, project, from)
  return withGrading(project, { ...options, checkRunners }, storeStart, async (context) => ({
    seal: context.seal,
    report: reportPreflight(project, await preflight(context)),
  }))
}
