import pLimit from 'p-limit'
import { hashOf } from '../support/index.js'
import type { QaSession } from './browser/session.js'
import { type BugCandidate, type Segment, stepsOf } from './candidates.js'
import { severities } from './faults/fault.js'
import { idSlot } from './marks.js'
import { type ReplayEvidence, withEvidence } from './output/evidence.js'
import type { QaReplay } from './replay/format.js'
import { play } from './replay/play.js'
import { shrink } from './replay/shrink.js'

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

export function replayOf(
  { app }: QaSession,
  { title, device, assertion }: Pick<BugCandidate, 'title' | 'device' | 'assertion'>,
  segments: Segment[],
): QaReplay | undefined {
  const login = app.password !== undefined || app.saved !== undefined || undefined
  return assertion && { format: 1, title, device, login, steps: stepsOf(segments), assertion }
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
  const one = (candidates: BugCandidate[]) => confirmOne(session, candidates, options)
  const together = await pLimit(options.jobs).map(
    ordered.filter((group) => !mustRunAlone(group)),
    one,
  )
  const alone = await pLimit(1).map(ordered.filter(mustRunAlone), one)
  const distinct = new Map<string, QaFinding>()
  for (const finding of [...together, ...alone].toSorted((a, b) => rankOf(a) - rankOf(b))) {
    const key = hashOf(isConfirmed(finding) ? [finding.replay?.steps, finding.assertion] : finding.names)
    if (!distinct.has(key)) distinct.set(key, finding)
  }
  return [...distinct.values()]
}

async function confirmOne(session: QaSession, candidates: BugCandidate[], options: ConfirmOptions): Promise<QaFinding> {
  const [first] = candidates as [BugCandidate]
  const unconfirmed = { ...first, replay: replayOf(session, first, first.segments) }
  if (first.doubt) return unconfirmed
  try {
    for (const candidate of candidates.filter(({ doubt }) => !doubt).slice(0, 2)) {
      options.signal.throwIfAborted()
      const confirmed = await reproduce(session, candidate, options)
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
  { scratch }: ConfirmOptions,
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
  const segments = await shrink(candidate.segments, shows, {
    mayOpen: isFault && !/dead-link|blank/.test(assertion.kind),
  })
  // Bad timing can break an expectation but cannot cause an error, so an expectation takes one more replay.
  if (!segments || (!isFault && !(await shows(segments)))) return undefined
  const replay = replayOf(session, candidate, segments) as QaReplay
  const evidence: ReplayEvidence = {}
  const played = await play(session, replay, withEvidence(evidence, scratch))
  if (played.outcome !== 'reproduced') return undefined
  return { ...candidate, actual: isFault ? candidate.actual : played.actual, replay, evidence }
}
