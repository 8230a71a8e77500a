import type { AttemptState, Progress, ProgressOptions } from '../engine/index.js'
import type { BenchEstimate } from '../measures/index.js'
import type { PlannedAttempt } from '../store/index.js'

/** What a benchmark tells whoever is watching. */
export type BenchProgress =
  | { type: 'doing'; activity: string }
  | { type: 'warning'; message: string }
  /** Comes before any agent is called. */
  | { type: 'planned'; estimate: BenchEstimate }
  | { type: 'attempt'; attempt: PlannedAttempt; progress: Progress }
  /** The attempt is over, or has been put down. Without a state it has no journal to go by. */
  | { type: 'left'; attempt: PlannedAttempt; state?: AttemptState }

export type BenchWatcher = ProgressOptions
