import { join } from 'node:path'
import { fold } from '../../engine/index.js'
import { collectAgentSecrets, maskEvent, maskWithRemembered } from '../../project/index.js'
import { openJournal, type Run } from '../../run/index.js'
import { type RecordedEvent, readSecretHashes, readSecrets, type SecretMask, stateFolder } from '../../store/index.js'
import { rememberLast } from '../../support/index.js'
import { type Summary, summarize } from './summary.js'

/** The same secrets give the same mask, so that what it has masked need not be masked again. */
const maskOf = rememberLast(maskWithRemembered, (secrets, folders) =>
  JSON.stringify([secrets, folders.map(readSecretHashes)]),
)
const lastMasked = new WeakMap<RecordedEvent, { mask: SecretMask; masked: RecordedEvent }>()

export function maskEvents(events: readonly RecordedEvent[], mask: SecretMask): RecordedEvent[] {
  return events.map((event) => {
    const last = lastMasked.get(event)
    const masked = last?.mask === mask ? last.masked : maskEvent(event, mask)
    lastMasked.set(event, { mask, masked })
    return masked
  })
}

/** Masks what the run or attempt in `folder` knew to be secret, and what this process knows. */
export function createReportMask(folder: string, events: readonly RecordedEvent[]): SecretMask {
  const root = events.find((event) => event.type === 'started')?.root ?? ''
  const copies = events.findLast((event) => event.type === 'launched')?.copies ?? []
  const copied = copies.flatMap((path) => readSecrets(join(root, path)))
  return maskOf([...collectAgentSecrets({}), ...copied], [folder, stateFolder()])
}

/** A run's summary as it may be shown. */
export function summarizeMasked(run: Run): Summary {
  const { events } = openJournal(run.folder)
  const shown = events.slice(0, run.state.sequence)
  const mask = createReportMask(run.folder, shown)
  return summarize({ ...run, state: fold(maskEvents(shown, mask)) })
}
