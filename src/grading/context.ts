import type { Runtime } from '../environment/index.js'
import type { Chain, Step } from '../plan/index.js'
import type { Files, Start, StartResults, TreeId, Verdict } from '../store/index.js'
import { type TestEnvironment, TestSurface, withOwnCheckouts } from '../test-environment/index.js'

/** What stays the same for every grading of an attempt: a test environment, and the plan that it serves. */
export interface GradingContext extends TestEnvironment {
  chain: Chain
  start: Start
  /** The sealed files, by the paths that the plan gives. */
  sealed: Files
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

/** A context with no suites and no sealed files, for a chain whose steps are graded elsewhere, such as in a container. */
export function createBareContext(
  runtime: Runtime,
  parts: Pick<GradingContext, 'chain' | 'start' | 'seal' | 'roundLimitMs'>,
): GradingContext {
  return withOwnCheckouts({
    ...parts,
    runtime,
    settings: parts.chain.settings,
    startFiles: new Map(),
    sealed: new Map(),
    commands: [],
    suites: [],
    suitesByCommand: new Map(),
    surface: new TestSurface([], runtime.store),
  })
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
