import { CannotRunError } from '../../support/index.js'
import { isInside, pathOf, resetIfUsed, shownPath, urlOf } from '../app.js'
import { isLoginWall } from '../browser/login.js'
import type { QaSession } from '../browser/session.js'
import { BrowserVisit, reasonOf } from '../browser/visit.js'
import { requestKey } from '../faults/event-faults.js'
import { findFaultsOfKind } from '../faults/page-faults.js'
import { checkAssertion, isAboutAbsence } from './assertion.js'
import { Diverged, type NoFaultAssertion, type QaReplay, type ReplayAssertion } from './format.js'
import { performStep } from './perform.js'

export type ReplayOutcome =
  | { outcome: 'fixed' }
  | { outcome: 'reproduced'; actual: string }
  /** `step` counts from 1. */
  | { outcome: 'diverged'; step: number; reason: string }

/** Wraps a replay, to keep evidence of it. */
export type ReplayWrapper = (visit: BrowserVisit, play: () => Promise<ReplayOutcome>) => Promise<ReplayOutcome>

/** Plays a replay in a new context, on reset data, with no model. */
export async function play(session: QaSession, replay: QaReplay, around?: ReplayWrapper): Promise<ReplayOutcome> {
  await resetIfUsed(session.app)
  const played = await BrowserVisit.during(session, replay.device, session.paces.patient, (visit) =>
    around ? around(visit, () => playSteps(visit, replay)) : playSteps(visit, replay),
  ).catch((error) => {
    if (session.pool.isUp) throw error
  })
  if (!played || !session.pool.isUp) throw new CannotRunError('The browser closed in the middle of a replay.')
  return played
}

async function playSteps(visit: BrowserVisit, replay: QaReplay): Promise<ReplayOutcome> {
  const { steps, assertion } = replay
  let done = 0
  try {
    for (const step of steps) {
      if (done > 0 && step.do !== 'see') await ensureInside(visit)
      await performStep(visit, step).catch((error) => {
        if (!visit.hasCrashed || assertion.that !== 'no-fault') throw error
      })
      if (step.do === 'open') await ensureEntered(visit, replay, step.path, done === 0)
      done++
    }
    const actual = await checkAssertion(visit, assertion)
    if (actual === undefined) {
      if (isAboutAbsence(assertion)) await ensureWorking(visit, assertion)
      return { outcome: 'fixed' }
    }
    if (assertion.that !== 'no-fault') await ensureInside(visit)
    if (visit.traffic.responses.some((response) => response.status() === 429))
      throw new Diverged('The app limited the rate of requests.')
    return { outcome: 'reproduced', actual: visit.generalise(actual) }
  } catch (error) {
    return { outcome: 'diverged', step: Math.min(done + 1, steps.length), reason: visit.generalise(reasonOf(error)) }
  }
}

async function ensureInside(visit: BrowserVisit): Promise<void> {
  const url = visit.page.url()
  if (!isInside(visit.app, url) && visit.status < 400)
    throw new Diverged('The page has left the app, or the app did not answer.')
}

async function ensureEntered(visit: BrowserVisit, replay: QaReplay, path: string, isFirst: boolean): Promise<void> {
  const { login, assertion } = replay
  // A criterion may be about this very refusal.
  if (!isFirst && assertion.that !== 'no-fault') return
  const status = visit.status
  const isWall = (login || visit.page.url() !== urlOf(visit.app, path)) && isLoginWall(await visit.view())
  if (isWall && (login || path !== ''))
    throw new Diverged('The app asks for a login. Give --user and TIEOFF_QA_PASSWORD, or --login.')
  if (status >= 400 && status < 500 && !isWall) throw new Diverged(`Opening ${shownPath(path)} gave status ${status}.`)
}

/** A fault is not gone just because the page that had it no longer comes up. */
async function ensureWorking(visit: BrowserVisit, assertion: ReplayAssertion): Promise<void> {
  if (visit.traffic.hasHeld) return
  const document = visit.document
  const status = document?.status() ?? 200
  if (document && (status >= 500 || [404, 429].includes(status)))
    throw new Diverged(`${shownPath(pathOf(visit.app, document.url()))} gave status ${status}.`)
  const [unanswered] = visit.traffic.unanswered
  if (unanswered) throw new Diverged(`${shownPath(pathOf(visit.app, unanswered.url()))} got no answer.`)
  if (assertion.that === 'no-fault') await ensureReached(visit, assertion)
  if (status < 400) await ensureInside(visit)
  if (status < 400 && (await visit.loadedView()).isBlank) throw new Diverged('The page is blank.')
}

/** Nor is it gone if its request is now turned away, or if its element has only been renamed or has failed to load. */
async function ensureReached(visit: BrowserVisit, { kind, key }: NoFaultAssertion): Promise<void> {
  const { responses } = visit.traffic
  const refusal = responses.find(
    (one) => [401, 403, 429].includes(one.status()) && (one === visit.document || requestKey(visit.app, one) === key),
  )
  if (refusal) throw new Diverged(`The app turned the request away with status ${refusal.status()}.`)
  const [, subject = '', shape] = (kind === 'junk' ? /^(.*?) in (.+)$/ : /^(\S+) (.+)$/).exec(key) ?? []
  if (!/junk|axe/.test(kind) || !shape || (await visit.page.locator(`css=${shape}`).count()) > 0) return
  const isElsewhere = (await findFaultsOfKind(visit, kind, key)).some(
    (fault) => !fault.doubt && fault.key.startsWith(subject),
  )
  const isTroubled =
    visit.errors.length > 0 ||
    responses.some((one) => one.status() >= 500 || (one.status() >= 400 && one.request().resourceType() === 'script'))
  if (isElsewhere || isTroubled) throw new Diverged(`There is no ${shape} any more, and the page is still not right.`)
}
