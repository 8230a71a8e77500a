import type { Agent } from '../agents/index.js'
import type { LocalWorkspace } from '../environment/index.js'
import type { GradeRequest, Grader, GradingContext } from '../grading/index.js'
import type { Step } from '../plan/index.js'
import type { Project } from '../project/index.js'
import {
  type Commits,
  ensureDiskSpace,
  type HistoryCommit,
  type Journal,
  type JournalEvent,
  type TreeId,
  type WorkTree,
} from '../store/index.js'
import { CannotRunError, clip, oneLine } from '../support/index.js'
import { applyEvent, fold } from './fold.js'
import { type Progress, recordedProgress } from './progress.js'
import { type AttemptState, stateOfStep } from './state.js'

const needRoom = new Set<JournalEvent['type']>(['surveyed', 'probed', 'round-ended', 'graded'])

/** A journal, and the state that follows from it. */
export class Recorder {
  readonly state: AttemptState

  constructor(
    readonly journal: Journal,
    readonly onProgress: (progress: Progress) => void = () => {},
  ) {
    this.state = fold(journal.events)
  }

  record(event: JournalEvent): void {
    if (needRoom.has(event.type)) ensureDiskSpace(this.journal.path)
    const recorded = this.journal.append(event, this.state.sequence)
    applyEvent(this.state, recorded)
    this.onProgress(recordedProgress(recorded, this.state))
  }
}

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
  /** Runs its solution in the workplace as it stands. */
  solve(step: string): Promise<{ isSolved: boolean; claim: string }>
}

/** All that it takes to perform actions. */
export interface Attempt {
  /** Holds the journal and the transcripts. */
  folder: string
  /** Holds the workspace and the agent's conversations. */
  workdir: string
  project: Project
  recorder: Recorder
  grader: GradingContext
  workspace: Workspace
  scripts?: StepScripts
  gradings: Grader
  /** Absent in a benchmark, whose work goes to no repository. */
  commits?: Commits
  /** Absent in an attended run, whose rounds are played by whoever calls in. */
  agent?: Agent
}

export type AttemptWithAgent = Attempt & { agent: Agent }

export function plannedStep({ grader }: Pick<Attempt, 'grader'>, id: string): Step {
  const step = grader.chain.steps.find((candidate) => candidate.id === id)
  if (!step) throw new CannotRunError(`Step ${id} is no longer in the plan.`)
  return step
}

export function assignmentOf(attempt: Attempt, id: string, base: TreeId): GradeRequest {
  const { kept, surveyed } = attempt.recorder.state
  if (!surveyed) throw new CannotRunError('The journal has no record of the start tree’s tests. Start a new run.')
  const tried = stateOfStep(attempt.recorder.state, id).gradings.map(({ verdict }) => verdict)
  return {
    step: plannedStep(attempt, id),
    base,
    kept,
    startResults: surveyed.survey,
    earlierVerdicts: tried,
    journalFolder: attempt.folder,
  }
}

/** One line for a step, as a commit's subject. */
export function commitSubject({ launch }: AttemptState, id: string): string {
  const request = launch.outline.steps.find((step) => step.id === id)?.request ?? ''
  return clip(`Step ${id}: ${oneLine(request.split('\n')[0] ?? '')}`, 72)
}

/** The history that a workspace on `base` shows. */
export function workspaceHistory(state: AttemptState, base: TreeId): HistoryCommit[] {
  const upTo = state.kept.findLastIndex(({ tree }) => tree === base) + 1
  const kept = state.kept.slice(0, upTo).map(({ step, tree }) => ({ tree, message: `Step ${step}` }))
  const history = [{ tree: state.started.start.tree, message: 'Start' }, ...kept]
  return history.at(-1)?.tree === base ? history : [...history, { tree: base, message: 'Earlier steps' }]
}
