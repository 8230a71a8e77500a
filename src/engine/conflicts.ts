import type { Store, TreeId } from '../store/index.js'
import type { StepState } from './state.js'

/** The paths in conflict that new work on a step leaves exactly as tieoff's merge made them. */
export async function findUnsettledConflicts(
  store: Store,
  { work, unsettled }: StepState,
  tree: TreeId,
): Promise<string[] | undefined> {
  if (!work || unsettled.length === 0) return undefined
  const [before, after] = await Promise.all([store.files(work.tree), store.files(tree)])
  return unsettled.filter((path) => before.get(path) === after.get(path))
}

/** What a person is asked about a conflict that nobody has settled. */
export function conflictTask({ clashes }: StepState, path: string): string {
  const clash = clashes[path] ?? 'both sides changed it'
  return `Settle the conflict in ${path}: ${clash}. Approving keeps this step's side, and drops the other.`
}
