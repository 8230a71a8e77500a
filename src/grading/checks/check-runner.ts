import type { Runtime } from '../../environment/index.js'
import type { Chain, Check } from '../../plan/index.js'
import type { ExecContext } from '../../runners/index.js'
import type { Files, Finding, Start, TreeId } from '../../store/index.js'
import type { PreparedTree } from '../../test-environment/index.js'
import type { OwnedInput } from '../probes/select-inputs.js'

/** Runs one kind of check. */
export interface CheckRunner<Kind extends Check = Check> {
  /** What the agent is told that a failure is of, where that differs from the check's name in reports. */
  name?(check: Kind): string
  run(check: Kind, context: CheckContext): Promise<CheckOutcome>
}

/** The runners that live above grading, by kind. Each is loaded only when a check of its kind is run. */
export type CheckRunners = { [Kind in Check['kind']]?: () => Promise<CheckRunner<Extract<Check, { kind: Kind }>>> }

/** When, and for which step, checks are run. */
export interface CheckPurpose {
  /**
   * `preview`: a quick try on the start tree, which only informs. `before`: on the tree that its step starts from.
   * `own`: on its step's work. `later`: on a later step's work, or again to see whether it is flaky there.
   */
  phase: 'preview' | 'before' | 'own' | 'later'
  /** The id of the step that the checks belong to. */
  owner: string
  /** The tree that the step being graded starts from. */
  base: TreeId
  /** The journal's folder, for screenshots. Absent outside a run. */
  folder?: string
  /** When a step's own work is graded: its snapshot, and the probes that are in force. */
  work?: { tree: TreeId; probes: OwnedInput[]; hasExaminerFailed?: boolean }
}

/** All that a runner may use. */
export interface CheckContext extends CheckPurpose {
  /** The name that the check's failures go by. */
  name: string
  /** The tree being checked, and the means to run a command in it. */
  tree: PreparedTree
  execContext: ExecContext
  /** Runs `use` on another tree, installed and built in a checkout of its own. Look at its `buildFailure` first. */
  withOtherTree<T>(id: TreeId, use: (other: PreparedTree, execContext: ExecContext) => Promise<T>): Promise<T>
  /** What this check has saved in earlier gradings. */
  savedFiles: Files
  runtime: Runtime
  chain: Chain
  start: Start
  /** The sealed files, by the paths that the plan gives. */
  sealed: Files
  /** The names of the coding agent and its model, where they are known. */
  author?: string
  /** Whether the user lets a check start an agent where no sandbox works. */
  noSandbox?: boolean
  /** Values that must not be shown. */
  secrets?: string[]
}

export interface CheckOutcome {
  /** Expected against actual. Absent when the check passed. */
  failure?: string
  /** These are reported in place of the check itself, unless it has a `failure` too. */
  cases?: CaseOutcome[]
  /** Scores from 0 to 1. A check that gives them passes only with all at 1. */
  rewards?: Record<string, number>
  findings?: Finding[]
  /** Sentences for the user. The agent never sees them. */
  notes?: string[]
  /** Why a person must decide on the step, if nothing fails it. */
  needsPerson?: string
  /** Files to seal for the check's later gradings, by name. They are kept only in the phases `own` and `later`. */
  seal?: Record<string, string | Uint8Array>
}

/** One named test of a check that has several. */
export interface CaseOutcome {
  name: string
  /** Expected against actual. Absent when the case passed. */
  failure?: string
  /** Whether a pass shows that the request was met. Set by a runner that has tried the step's base itself. */
  verifies?: boolean
}
