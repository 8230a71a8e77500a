import type { Preflight } from '../grading/preflight/preflight.js'
import type { Project } from '../project/project.js'
import type { Seal } from '../sandbox/seal.js'
import type { RecordedEvent } from '../store/journal/events.js'
import type { AttemptState } from './state.js'

/** What a run tells whoever is watching. */
export type Progress =
  | { type: 'opened'; project: Project; seal: Seal }
  | { type: 'preflight'; project: Project; preflight: Preflight }
  /** What is running just now. */
  | { type: 'doing'; activity: string }
  | { type: 'warning'; message: string }
  /** An event has been recorded, and `state` includes it. */
  | { type: 'recorded'; event: RecordedEvent; state: AttemptState }

export interface ProgressOptions {
  onProgress?: (progress: Progress) => void
  /** Stops the run in good order, with the work saved. */
  signal?: AbortSignal
}
