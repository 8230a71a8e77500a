import type { Agent } from '../agents/index.js'
import type { LocalWorkspace } from '../environment/index.js'
import type { GradeRequest, Grader, GradingContext } from '../grading/index.js'
import type { Step } from '../plan/index.js'
import type { Commits, Finding, HistoryCommit, Probe, TreeId, Usage, WorkTree } from '../store/index.js'
import { CannotRunError } from '../support/index.js'
import { writeCommitMessage } from './commit-message/commit-message.js'
import type { Recorder } from './recorder.js'
import type { PlannedProject } from './sealed-files.js'
import { type AttemptState, stateOfStep } from './state.js'

/** Where the agent works: a folder, or a task's container. */
export interface Workspace
  extends Pick<LocalWorkspace, 'folder' | 'prepare' | 'exec'>,
    Partial<Pick<LocalWorkspace, 'serve'>> {
  workTree: Pick<WorkTree, 'snapshot' | 'restore'>
  /** Where this machine sees the root of a container. */
  seenAt?: string
}

/** A task's steps are prepared and solved by scripts, in place of files and patches. */
export interface StepScripts {
  prepare(step: string, base: TreeId): Promise<TreeId>
  /** Prepares and solves a step. */
  reference(step: string, base: TreeId): Promise<TreeId>
  /** Runs its solution in the workspace as it stands. */
  solve(step: string): Promise<{ isSolved: boolean; claim: string }>
}

/** Reviews the tests that a step's work added to `base`. */
export type Adviser = (context: GradingContext, base: TreeId, tree: TreeId) => Promise<Finding[]>

/** Has the plan's examiner write probes for a step's work. Whatever goes wrong with the examiner comes back as `problem`. */
export type StepExaminer = (
  context: GradingContext,
  work: { step: Step; base: TreeId; tree: TreeId; known: Probe[] },
  call: {
    timeoutMs: number
    /** Is told of usage as it is reported, and gives false once the budget is spent, which ends the call. */
    onUsage(usage: Usage): boolean
  },
) => Promise<{ probes: Probe[]; problem?: string }>

/** All that it takes to perform actions. */
export interface Attempt {
  /** Holds the journal and the transcripts. */
  folder: string
  /** Holds the workspace and the agent's conversations. */
  workdir: string
  project: PlannedProject
  recorder: Recorder
  context: GradingContext
  workspace: Workspace
  scripts?: StepScripts
  grader: Grader
  adviser: Adviser
  /** Absent unless the plan names one. */
  examiner?: StepExaminer
  /** Absent in a benchmark, whose work goes to no repository. */
  commits?: Commits
  /** Records the decisions that people have made since it was last called. Absent in a benchmark. */
  recordDecisions?(): Promise<void>
  /** Absent in an attended run, whose rounds are done by whoever calls the hook or MCP. */
  agent?: Agent
}

export type AttemptWithAgent = Attempt & { agent: Agent }

export function plannedStep({ context }: Attempt, id: string): Step {
  const step = context.chain.steps.find((candidate) => candidate.id === id)
  if (!step) throw new CannotRunError(`Step ${id} is no longer in the plan.`)
  return step
}

export function gradeRequest(attempt: Attempt, id: string, base: TreeId): GradeRequest {
  const { kept, surveyed } = attempt.recorder.state
  if (!surveyed) throw new CannotRunError('The journal has no record of the start tree’s tests. Start a new run.')
  return {
    step: plannedStep(attempt, id),
    base,
    kept,
    startResults: surveyed.survey,
    earlierVerdicts: stateOfStep(attempt.recorder.state, id).gradings.map(({ verdict }) => verdict),
    journalFolder: attempt.folder,
  }
}

/** The commits that a workspace on `base` shows, from the start tree on. A benchmark's say nothing but a step's number. */
export function workspaceHistory(state: AttemptState, base: TreeId): [start: HistoryCommit, ...HistoryCommit[]] {
  const { started, launch } = state
  const isBare = !launch.hasPerson
  const upTo = state.kept.findLastIndex(({ tree }) => tree === base) + 1
  // The project's own history has the work of a step that was merged before the run.
  const kept = state.kept.slice(0, upTo).filter(({ status }) => status !== 'merged')
  const steps = kept.map(({ step, tree }): HistoryCommit => {
    if (isBare) return { tree, message: `Step ${step}` }
    const { grading, work } = stateOfStep(state, step)
    const message = writeCommitMessage(state, step, grading?.change ?? { files: [], dependencies: [] })
    return { tree, message: `${message}\n`, date: work?.at }
  })
  const start = { tree: started.start.tree, message: 'Start', date: isBare ? undefined : started.at }
  const last = steps.at(-1) ?? start
  return [start, ...steps, ...(last.tree === base ? [] : [{ tree: base, message: 'Earlier steps', date: last.date }])]
}
