import { relative } from 'node:path'
import type { AttemptState } from '../engine/index.js'
import type { GradingContext } from '../grading/index.js'
import type { Project } from '../project/index.js'
import type { HistorySource } from '../store/index.js'

/** What a run's workspaces show of the project's commits, under the plan as it stands. */
export function describeHistorySource(
  { root, plan, isSealed, copies }: Project,
  { started, everCopied }: AttemptState,
  { secrets = [], runtime }: GradingContext,
): HistorySource | undefined {
  // A chain's folder brings its own start tree, and the repository around it may hold the solutions.
  if (plan.folder) return undefined
  const hasEdits = started.origin.edits.length > 0
  return {
    root,
    head: started.start.head,
    startMessage: hasEdits ? 'Uncommitted edits from before the tieoff run' : 'The files as they were checked out',
    plan: relative(root, plan.path),
    sealed: plan.sealed,
    isSealed,
    copies: [...new Set([...copies, ...everCopied])],
    secrets,
    requests: plan.chain.steps.map(({ request }) => request),
    signal: runtime.signal,
  }
}
