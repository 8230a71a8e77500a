import { listWaitingQuestions, readLikelyPlans } from '../ask/index.js'
import { findRun, listRuns, readRun } from '../run/index.js'
import { findRoot, projectFolder } from '../store/index.js'
import { InputError, tryOrUndefined } from '../support/index.js'

/** What one server is about, for as long as it lives. */
export interface ReviewTarget {
  /** The repository. */
  root: string
  /** The run's folder. There is none where only the examiner's questions wait. */
  folder?: string
  /** The plan's path, unless the run has not begun. */
  plan?: string
}

/** The run with this id, or else the latest of the repository around `cwd`, or else its plan's open questions. */
export async function findReviewTarget(cwd: string, id?: string): Promise<ReviewTarget> {
  if (id === undefined) {
    const root = await findRoot(cwd)
    if (listRuns(projectFolder(root), { withUnbegun: true }).length === 0) return findQuestions(cwd, root)
  }
  const folder = await findRun(cwd, id)
  const started = tryOrUndefined(() => readRun(folder).state.started)
  return { folder, root: started?.root ?? (await findRoot(cwd)), plan: started?.plan }
}

async function findQuestions(cwd: string, root: string): Promise<ReviewTarget> {
  for (const { plan } of await readLikelyPlans(cwd, {}))
    if ((await listWaitingQuestions(cwd, { plan: plan.path })).some(({ answer }) => !answer))
      return { root, plan: plan.path }
  throw new InputError(
    `There is nothing to review in ${root} yet: no run, and no open question. Start with \`tieoff ask\` or \`tieoff run\`.`,
  )
}
