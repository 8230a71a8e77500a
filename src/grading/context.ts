import type { Runtime } from '../environment/index.js'
import { type Chain, type Step, withoutRetiredExamples } from '../plan/index.js'
import type { Files, StaleChecks, Start, StartResults, TestIds, TreeId, Verdict } from '../store/index.js'
import { type TestEnvironment, TestSurface, withOwnCheckouts } from '../test-environment/index.js'
import type { CheckRunners } from './checks/check-runner.js'
import { withoutStaleChecks } from './stale-checks.js'

/** What stays the same for every grading of an attempt: a test environment, and the plan that it serves. */
export interface GradingContext extends TestEnvironment {
  chain: Chain
  start: Start
  /** The sealed files, by the paths that the plan gives. */
  sealed: Files
  /** How the suite fared on the start tree. Absent until that has been tested. */
  startResults?: StartResults
  /** The time limit of a round, which bounds the default limit of a check. */
  roundLimitMs: number
  /** Set for a benchmark's chain folder, which has no branch: the agent's own tests neither guard nor fail a step. */
  hiddenTestsOnly?: boolean
  /** The runners for kinds of check that live above grading. A check that has none cannot run. */
  checkRunners?: CheckRunners
  /** Values that must not reach the branch. */
  secrets?: string[]
  /** The names of the coding agent and its model, where they are known. */
  author?: string
  /** Whether the user lets a check start an agent where no sandbox works. */
  noSandbox?: boolean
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
  verdict: Verdict & { stale?: StaleChecks }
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

export type TestedContext = GradingContext & Pick<GradeRequest, 'startResults'>

/** A request together with its context, which is what every part of a grading works from. */
export type Grading = GradingContext &
  GradeRequest & {
    /** A step may change the suites and the test surface. These are as the context was opened with. */
    asOpened: Pick<GradingContext, 'suites' | 'surface'>
  }

export function startGrading(context: GradingContext, request: GradeRequest): Grading {
  const staleOf = ({ id }: Step) => request.kept.find(({ step }) => step === id)?.verdict.stale
  const chain = { ...context.chain, steps: context.chain.steps.map((step) => withoutStaleChecks(step, staleOf(step))) }
  return { ...context, ...request, chain, asOpened: { suites: context.suites, surface: context.surface } }
}

/** The kept steps and `step`, in the plan's order. Their checks are in force. */
export function stepsInForce({ chain, kept }: Grading, step?: Step): Step[] {
  const ids = new Set([...kept.map((entry) => entry.step), step?.id])
  return chain.steps.filter(({ id }) => ids.has(id))
}

export function stepsBefore({ chain: { steps } }: GradingContext, step: Step): Step[] {
  return steps.slice(0, steps.indexOf(step))
}

/** A step without the examples whose place a later step in force has taken. */
export function withExamplesInForce(grading: Grading, step: Step): Step {
  const inForce = stepsInForce(grading, grading.step)
  const position = inForce.findIndex(({ id }) => id === step.id)
  return position === -1 ? step : withoutRetiredExamples(step, inForce.slice(position + 1))
}

export function testsAtStart({ startResults: { passed, failed, skipped } }: TestedContext): TestIds[] {
  return [passed, failed, skipped]
}

/** Under a policy that carries on, the tree that a step starts from may have failures of its own. These are their names. */
export function failingOnBase({ base, kept }: Pick<GradeRequest, 'base' | 'kept'>): string[] {
  const last = kept.at(-1)
  return last?.tree === base ? last.verdict.failures.map(({ test }) => test) : []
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
