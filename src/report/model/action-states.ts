// What the review server knows of the work that its buttons start.

import type { StepQuestion } from '../../ask/index.js'
import type { TakeResult } from '../../run/index.js'

/** A command that the page has started. `stopped` means that it gave no result, and `message` says why. */
export type JobState<Result = never> =
  { kind: 'working'; progress: string } | { kind: 'stopped'; message: string } | { kind: 'ended'; result: Result }

export interface TakeState {
  seen: string
  /** The user's branch. Absent on a detached HEAD. */
  branch?: string
  /** The accepted steps that it lacks, and those that it has. */
  missing: string[]
  present: string[]
  /** The sealed tests that can be committed too. */
  tests: string[]
  /** Why nothing can be taken now. */
  obstacle?: string
  job?: JobState<TakeResult>
}

/** The app on one step's work. */
export type AppState =
  | { kind: 'unavailable' }
  | { kind: 'stopped' }
  | { kind: 'starting'; progress: string }
  | { kind: 'running'; url: string }
  | { kind: 'failed'; message: string }

export interface ActionStates {
  resume?: JobState
  /** Absent while the run has no accepted work to take. */
  take?: TakeState
  /** By the id of each step that has a person check. */
  apps: Map<string, AppState>
  /** Those of `tieoff ask`, open or answered. */
  questions: StepQuestion[]
}
