import type { Installations, Runtime } from '../environment/index.js'
import type { Chain, Step } from '../plan/index.js'
import type { Suite } from '../runners/index.js'
import type { Files, Start, StartResults, TreeId, Verdict } from '../store/index.js'
import type { TestSurface } from '../test-environment/index.js'

/** What stays the same for every grading of an attempt. */
export interface GradingContext {
  runtime: Runtime
  chain: Chain
  start: Start
  /** The sealed files, by the paths that the plan gives. */
  sealed: Files
  suites: Suite[]
  /** For each command check, the test runners that it starts. */
  suitesByCommand: Map<string, Suite[]>
  surface: TestSurface
  installations: Installations
  /** The time limit of a round, which bounds the default limit of a check. */
  roundLimitMs: number
  /** Set for a benchmark's chain folder, which has no branch: the agent's own tests neither guard nor fail a step. */
  hiddenTestsOnly?: boolean
  /** Values that must not reach the branch. */
  secrets?: string[]
  /** The names of the coding agent and its model, where they are known. */
  author?: string
  /** Called when a check fails and then passes on the same tree, whether or not that excuses it. */
  onFlake?(): void
}

export interface KeptStep {
  step: string
  tree: TreeId
  verdict: Verdict
}

/** One step, at one place in an attempt. */
export interface GradeRequest {
  step: Step
  /** The tree that the step starts from. */
  base: TreeId
  /** The steps that it stands on, in the order in which they were kept. */
  kept: KeptStep[]
  startResults: StartResults
  /** The step's earlier verdicts, oldest first. */
  earlierVerdicts?: Verdict[]
  /** The journal's folder. */
  journalFolder?: string
}

export function emptyVerdict(): Verdict {
  return {
    failures: [],
    proof: [],
    tests: {},
    joined: {},
    retired: [],
    adopted: [],
    editedTests: [],
    flaky: [],
    notes: [],
  }
}
