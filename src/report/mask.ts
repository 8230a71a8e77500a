import { join } from 'node:path'
import { fold } from '../engine/fold.js'
import { agentSecrets, maskEvent, maskWithRemembered } from '../engine/mask.js'
import { journalOf, type Run } from '../engine/runs.js'
import type { RecordedEvent } from '../store/events.js'
import { type Mask, secretsAt } from '../store/secrets.js'
import { stateFolder } from '../store/state-folder.js'

/** Masks what the run or attempt in `folder` knew to be secret, and what this process knows. */
export function reportMask(folder: string, events: readonly RecordedEvent[]): Mask {
  const root = events.find((event) => event.type === 'started')?.root ?? ''
  const copies = events.findLast((event) => event.type === 'launched')?.copies ?? []
  const copied = copies.flatMap((path) => secretsAt(join(root, path)))
  return maskWithRemembered([...agentSecrets({}), ...copied], [folder, stateFolder()])
}

/** A run as it may be shown. */
export function maskRun(run: Run): Run {
  const { events } = journalOf(run.folder)
  const shown = events.slice(0, run.state.sequence)
  const mask = reportMask(run.folder, shown)
  return { ...run, state: fold(shown.map((event) => maskEvent(event, mask))) }
}
