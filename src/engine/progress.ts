import type { Preflight } from '../grading/index.js'
import type { Project } from '../project/index.js'
import type { Seal } from '../sandbox/index.js'
import type { RecordedEvent } from '../store/index.js'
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
