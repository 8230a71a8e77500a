import { isUtf8 } from 'node:buffer'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { unzipSync, zipSync } from 'fflate'
import pLimit from 'p-limit'
import type { SecretMask } from '../store/index.js'
import { hashOf } from '../support/index.js'
import type { QaSession } from './browser/session.js'
import type { BrowserVisit } from './browser/visit.js'
import { type BugCandidate, type Segment, stepsOf } from './candidates.js'
import { severities } from './faults/fault.js'
import { idSlot } from './marks.js'
import type { QaReplay } from './replay/format.js'
import { play, type ReplayWrapper } from './replay/play.js'
import { shrink } from './replay/shrink.js'
import { createAppMask } from './secrets.js'

/** A bug candidate, after its replays. Without a `doubt` it is confirmed. */
export interface QaFinding extends BugCandidate {
  replay?: QaReplay
  evidence?: ReplayEvidence
  /** Set when the run ended before it could be replayed. */
  isUntried?: boolean
}

export interface ConfirmOptions {
  jobs: number
  signal: AbortSignal
  /** A folder for traces. Without one, only screenshots are taken. */
  scratch?: string
}

export const isConfirmed = ({ doubt }: QaFinding) => doubt === undefined

export function replayOf({ app }: QaSession, candidate: BugCandidate, segments = candidate.segments) {
  const { title, device, assertion } = candidate
  const login = app.password !== undefined || app.saved !== undefined || undefined
  return assertion && ({ format: 1, title, device, login, steps: stepsOf(segments), assertion } satisfies QaReplay)
}

/** Replays each candidate in new contexts, shrinks those that come back, and merges the ones that end up the same. */
export async function confirm(
  session: QaSession,
  groups: BugCandidate[][],
  options: ConfirmOptions,
): Promise<QaFinding[]> {
  const rankOf = ({ doubt, severity }: BugCandidate) => (doubt ? severities.length : 0) + severities.indexOf(severity)
  const ordered = groups.toSorted(([a], [b]) => rankOf(a as BugCandidate) - rankOf(b as BugCandidate))
  // What another visit writes meanwhile could make data seem lost or doubled, and its reset would remove this one's.
  const mustRunAlone = ([first]: BugCandidate[]) =>
    session.app.reset !== undefined || first?.assertion?.that !== 'no-fault'
  const confirmEach = (some: BugCandidate[][], jobs: number) =>
    pLimit(jobs).map(some, (candidates) => confirmOne(session, candidates, options))
  const mayShare = ordered.filter((group) => !mustRunAlone(group))
  const together = await confirmEach(mayShare, options.jobs)
  const alone = await confirmEach(ordered.filter(mustRunAlone), 1)
  const distinct = new Map<string, QaFinding>()
  for (const finding of [...together, ...alone].toSorted((a, b) => rankOf(a) - rankOf(b))) {
    const key = hashOf(isConfirmed(finding) ? [finding.replay?.steps, finding.assertion] : finding.names)
    if (!distinct.has(key)) distinct.set(key, finding)
  }
  return [...distinct.values()]
}

async function confirmOne(session: QaSession, candidates: BugCandidate[], options: ConfirmOptions): Promise<QaFinding> {
  const [first] = candidates as [BugCandidate]
  const unconfirmed = { ...first, replay: replayOf(session, first) }
  if (first.doubt) return unconfirmed
  try {
    for (const candidate of candidates.filter(({ doubt }) => !doubt).slice(0, 2)) {
      options.signal.throwIfAborted()
      const confirmed = await reproduce(session, candidate, options.scratch)
      if (confirmed) return confirmed
    }
    return { ...unconfirmed, doubt: 'It was seen, but did not come back every time that it was replayed.' }
  } catch (error) {
    if (!options.signal.aborted) throw error
    return { ...unconfirmed, doubt: 'Time ran out before it could be replayed.', isUntried: true }
  }
}

const withoutNoise = (text: string) => text.replace(/zq[a-z]{4}|\d+:\d\d(:\d\d)?|\b\d{5,}\b/g, '')

async function reproduce(
  session: QaSession,
  candidate: BugCandidate,
  scratch?: string,
): Promise<QaFinding | undefined> {
  const { assertion, criterion } = candidate
  const shows = async (segments: Segment[]) => {
    const played = await play(session, replayOf(session, candidate, segments) as QaReplay)
    // An expectation also fails on the wrong page, or on other data, so it must fail in the way that was seen.
    const isOwnData = segments.length === candidate.segments.length && JSON.stringify(assertion).includes(idSlot)
    const isSame = (actual: string) =>
      !criterion || isOwnData || withoutNoise(actual) === withoutNoise(candidate.actual)
    return played.outcome === 'reproduced' && isSame(played.actual)
  }
  const isFault = assertion?.that === 'no-fault'
  // Any app may answer a made-up address with nothing, so there it is the link that matters.
  const mayOpen = isFault && !/dead-link|blank/.test(assertion.kind)
  const segments = await shrink(candidate.segments, shows, { mayOpen })
  // Bad timing can break an expectation but cannot cause an error, so an expectation takes one more replay.
  if (!segments || (!isFault && !(await shows(segments)))) return undefined
  const replay = replayOf(session, candidate, segments) as QaReplay
  const evidence: ReplayEvidence = {}
  const played = await play(session, replay, withEvidence(evidence, scratch))
  if (played.outcome !== 'reproduced') return undefined
  return { ...candidate, actual: isFault ? candidate.actual : played.actual, replay, evidence }
}

interface ReplayEvidence {
  screenshot?: Uint8Array
  /** A Playwright trace. */
  trace?: Uint8Array
}

/** Fills `evidence` from a replay. A page that has crashed leaves none, and is no less a finding for it. */
function withEvidence(evidence: ReplayEvidence, scratch: string | undefined): ReplayWrapper {
  return async (visit, play) => {
    const { context, page, app } = visit
    // Snapshots of the page are text, which can be masked. A film of it could not be.
    if (scratch) await context.tracing.start({ snapshots: true })
    const played = await play()
    const mask = []
    for (const secret of [app.password ?? [], app.secrets ?? []].flat())
      mask.push(page.getByText(secret), ...(await findFieldsHolding(visit, secret)))
    evidence.screenshot = await page.screenshot({ mask, maskColor: '#888', caret: 'initial' }).catch(() => undefined)
    if (!scratch) return played
    const path = join(scratch, `${visit.id}.zip`)
    const cookies = (await context.cookies()).map(({ value }) => value)
    await context.tracing.stop({ path }).catch(() => {})
    if (!existsSync(path)) return played
    evidence.trace = maskTrace(readFileSync(path), createAppMask(app, cookies))
    rmSync(path)
    return played
  }
}

async function findFieldsHolding({ page }: BrowserVisit, text: string) {
  const fields = page.locator('input, textarea')
  const values = await fields.evaluateAll((all) => all.map(({ value }) => String(value))).catch(() => [])
  return values.flatMap((value, index) => (value.includes(text) ? fields.nth(index) : []))
}

function maskTrace(zip: Uint8Array, mask: SecretMask): Uint8Array {
  const files = Object.entries(unzipSync(zip)).map(([name, bytes]) => [
    name,
    isUtf8(bytes) ? Buffer.from(mask(Buffer.from(bytes).toString())) : bytes,
  ])
  return zipSync(Object.fromEntries(files), { level: 1 })
}
