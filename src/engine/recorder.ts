import { ensureDiskSpace, type Journal, type JournalEvent } from '../store/index.js'
import { CannotRunError } from '../support/index.js'
import { applyEvent, fold } from './fold.js'
import { type Progress, recordedProgress } from './progress.js'
import { hashSealedFiles, type PlannedProject } from './sealed-files.js'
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

export const tamperingMessage =
  'The plan or a sealed file changed during the run, with no sandbox to keep the agent from it, so the run is void. Check those files, then start a new run.'

/** Without a sandbox the sealed files can only be watched. A change to one voids the run. */
export function voidIfTampered({ recorder, project }: { recorder: Recorder; project: PlannedProject }): void {
  const { launch, voided } = recorder.state
  const isIntact = voided || launch.isolation === 'enforced' || hashSealedFiles(project) === launch.sealedKey
  if (!isIntact) recorder.record({ type: 'voided', message: tamperingMessage })
}

export function ensureUntampered(attempt: { recorder: Recorder; project: PlannedProject }): void {
  voidIfTampered(attempt)
  if (attempt.recorder.state.voided) throw new CannotRunError(tamperingMessage)
}
