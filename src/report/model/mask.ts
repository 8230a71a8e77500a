import { join } from 'node:path'
import { fold } from '../../engine/index.js'
import { collectAgentSecrets, maskEvent, maskWithRemembered } from '../../project/index.js'
import { openJournal, type Run } from '../../run/index.js'
import { type RecordedEvent, readSecrets, type SecretMask, stateFolder } from '../../store/index.js'
import { type Summary, summarize } from './summary.js'

/** Masks what the run or attempt in `folder` knew to be secret, and what this process knows. */
export function createReportMask(folder: string, events: readonly RecordedEvent[]): SecretMask {
  const root = events.find((event) => event.type === 'started')?.root ?? ''
  const copies = events.findLast((event) => event.type === 'launched')?.copies ?? []
  const copied = copies.flatMap((path) => readSecrets(join(root, path)))
  return maskWithRemembered([...collectAgentSecrets({}), ...copied], [folder, stateFolder()])
}

/** A run's summary as it may be shown. */
export function summarizeMasked(run: Run): Summary {
  const { events } = openJournal(run.folder)
  const shown = events.slice(0, run.state.sequence)
  const mask = createReportMask(run.folder, shown)
  return summarize({ ...run, state: fold(shown.map((event) => maskEvent(event, mask))) })
}
