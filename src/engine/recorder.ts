import { ensureDiskSpace, type Journal, type JournalEvent } from '../store/index.js'
import { applyEvent, fold } from './fold.js'
import { type Progress, recordedProgress } from './progress.js'
import type { AttemptState } from './state.js'

// A full disk makes tests and agents fail in ways that must not be recorded as theirs.
const needDiskSpace = new Set<JournalEvent['type']>(['surveyed', 'probed', 'round-ended', 'graded'])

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
    if (needDiskSpace.has(event.type)) ensureDiskSpace(this.journal.path)
    const recorded = this.journal.append(event, this.state.sequence)
    applyEvent(this.state, recorded)
    this.onProgress(recordedProgress(recorded, this.state))
  }
}
