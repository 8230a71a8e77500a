import type { Check } from '../../plan/index.js'
import type { ExecContext } from '../../runners/index.js'
import type { Files, Finding, TreeId } from '../../store/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { GradingContext } from '../context.js'

/** One named test of a check that has several. */
export interface CaseOutcome {
  name: string
  /** Expected against actual. Absent when the case passed. */
  failure?: string
  /** Whether a pass shows that the request was met, from a judge that has tried the start tree itself. */
  verifies?: boolean
}

export interface CheckOutcome {
  /** Expected against actual. Absent when the check passed. */
  failure?: string
  /** They stand in for the check's own name, unless it has a `failure` too. */
  cases?: CaseOutcome[]
  /** Scores from 0 to 1. A check that gives them passes only with all at 1. */
  rewards?: Record<string, number>
  findings?: Finding[]
  /** Sentences for the user. The agent never sees them. */
  notes?: string[]
  /** Files for the check's later gradings, by name. Only `own` and `later` keep them. */
  seal?: Record<string, string | Uint8Array>
}

/** Why a check is being run. */
export interface CheckContext {
  /**
   * `preview`: a quick try on the start tree, which only informs. `before`: on the tree that its step starts from.
   * `own`: on its step's work. `later`: on a later step's work, or again to see whether it is flaky there.
   */
  phase: 'preview' | 'before' | 'own' | 'later'
  /** The id of the step that the check belongs to. */
  owner: string
  /** The tree that the step being graded starts from. */
  base: TreeId
  /** The journal's folder, for pictures. Absent outside a run. */
  folder?: string
  /** What this check has handed back to be sealed. */
  given: Files
}

/** Runs one kind of check. */
export interface CheckRunner<Kind extends Check = Check> {
  /** The name that a failure goes by. It reaches the agent. */
  name(check: Kind): string
  run(
    check: Kind,
    site: ExecContext,
    stage: PreparedTree,
    grader: GradingContext,
    occasion: CheckContext,
  ): Promise<CheckOutcome>
}
