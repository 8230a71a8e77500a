import pLimit from 'p-limit'
import { hashOf } from '../support/index.js'
import type { QaSession } from './browser/session.js'
import { type BugCandidate, type Leg, stepsOf } from './candidates.js'
import { severities } from './faults/fault.js'
import { idSlot } from './marks.js'
import { type ReplayEvidence, withEvidence } from './output/evidence.js'
import type { QaReplay } from './replay/format.js'
import { play } from './replay/play.js'
import { shrink } from './replay/shrink.js'

/** A sighting, after its replays. Without a `doubt` it is confirmed. */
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
  legs: Leg[],
): QaReplay | undefined {
  const login = app.password !== undefined || app.saved !== undefined || undefined
  return assertion && { format: 1, title, device, login, steps: stepsOf(legs), assertion }
}

/** Replays each suspect in new contexts, shrinks those that come back, and merges the ones that end up the same. */
export async function confirm(
  lab: QaSession,
  suspects: BugCandidate[][],
  options: ConfirmOptions,
): Promise<QaFinding[]> {
  const rankOf = ({ doubt, severity }: BugCandidate) => (doubt ? severities.length : 0) + severities.indexOf(severity)
  const ordered = suspects.toSorted(([a], [b]) => rankOf(a as BugCandidate) - rankOf(b as BugCandidate))
  // What another visit writes meanwhile could make data seem lost or doubled, and a reset would pull it away.
  const needsSolitude = ([first]: BugCandidate[]) =>
    lab.app.reset !== undefined || first?.assertion?.that !== 'no-fault'
  const one = (sightings: BugCandidate[]) => confirmOne(lab, sightings, options)
  const together = await pLimit(options.jobs).map(
    ordered.filter((group) => !needsSolitude(group)),
    one,
  )
  const alone = await pLimit(1).map(ordered.filter(needsSolitude), one)
  const distinct = new Map<string, QaFinding>()
  for (const tried of [...together, ...alone].toSorted((a, b) => rankOf(a) - rankOf(b))) {
    const key = hashOf(isConfirmed(tried) ? [tried.replay?.steps, tried.assertion] : tried.names)
    if (!distinct.has(key)) distinct.set(key, tried)
  }
  return [...distinct.values()]
}

async function confirmOne(lab: QaSession, sightings: BugCandidate[], options: ConfirmOptions): Promise<QaFinding> {
  const [first] = sightings as [BugCandidate]
  const unconfirmed = { ...first, replay: replayOf(lab, first, first.legs) }
  if (first.doubt) return unconfirmed
  try {
    for (const sighting of sightings.filter(({ doubt }) => !doubt).slice(0, 2)) {
      options.signal.throwIfAborted()
      const confirmed = await reproduce(lab, sighting, options)
      if (confirmed) return confirmed
    }
    return { ...unconfirmed, doubt: 'It was seen, but did not come back every time that it was replayed.' }
  } catch (error) {
    if (!options.signal.aborted) throw error
    return { ...unconfirmed, doubt: 'Time ran out before it could be replayed.', isUntried: true }
  }
}

const steady = (text: string) => text.replace(/zq[a-z]{4}|\d+:\d\d(:\d\d)?|\b\d{5,}\b/g, '')

async function reproduce(
  lab: QaSession,
  sighting: BugCandidate,
  { scratch }: ConfirmOptions,
): Promise<QaFinding | undefined> {
  const { assertion, criterion } = sighting
  const shows = async (legs: Leg[]) => {
    const played = await play(lab, replayOf(lab, sighting, legs) as QaReplay)
    // An expectation also fails on the wrong page, or on other data, so it must fail in the way that was seen.
    const isOwnData = legs.length === sighting.legs.length && JSON.stringify(assertion).includes(idSlot)
    const isSame = (actual: string) => !criterion || isOwnData || steady(actual) === steady(sighting.actual)
    return played.outcome === 'reproduced' && isSame(played.actual)
  }
  const isFault = assertion?.that === 'no-fault'
  // Any app may answer a made-up address with nothing, so there it is the link that matters.
  const legs = await shrink(sighting.legs, shows, { mayOpen: isFault && !/dead-link|blank/.test(assertion.kind) })
  // Timing can fake a broken relation in a way that it cannot fake an error, so that takes one replay more.
  if (!legs || (!isFault && !(await shows(legs)))) return undefined
  const replay = replayOf(lab, sighting, legs) as QaReplay
  const evidence: ReplayEvidence = {}
  const played = await play(lab, replay, { around: withEvidence(evidence, scratch) })
  if (played.outcome !== 'reproduced') return undefined
  return { ...sighting, actual: isFault ? sighting.actual : played.actual, replay, evidence }
}
