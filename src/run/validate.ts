import { buildOutline, markMergedSteps, type ProgressOptions, reportPreflight } from '../engine/index.js'
import { preflight } from '../grading/index.js'
import { keepsBehaviour, type Plan } from '../plan/index.js'
import { folderProject, openProject, storeFolderStart, withGrading } from '../project/index.js'
import { captureStart, type Store } from '../store/index.js'
import { checkRunners, loadExaminer } from './check-runners.js'
import { listUnmergedSteps, requireProbes } from './stored-probes.js'

/** Does all that a run, or an attempt at a chain folder, does before it calls the agent. */
export async function validatePlan(root: string, plan: Plan, from: string | undefined, options: ProgressOptions = {}) {
  const { folder } = plan
  const project = folder ? folderProject({ ...plan, folder }) : await openProject(root, plan)
  using _examiner = await loadExaminer(plan.chain.settings, {})
  const storeStart = (store: Store) =>
    folder ? storeFolderStart(folder, store) : captureStart(root, store, project, from)
  return await withGrading(project, { ...options, checkRunners }, storeStart, async (context) => {
    const { chain, sealed, start, seal } = context
    if (chain.steps.some(keepsBehaviour)) {
      const outline = await markMergedSteps(buildOutline(project, sealed, false), project.root, start.head)
      requireProbes(project, listUnmergedSteps(outline))
    }
    return { seal, report: reportPreflight(project, await preflight(context)) }
  })
}
