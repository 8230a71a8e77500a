import { setTimeout as sleep } from 'node:timers/promises'
import type { Page } from 'playwright-core'
import { z } from 'zod'
import { Diverged } from '../replay/format.js'
import type { Traffic } from './traffic.js'
import { evaluateInPage } from './view.js'

/** How long to wait for a page. The waits end when the page is done, so the limits only matter when it never is. */
export interface Pace {
  /** The longest timer that is waited for. */
  timerMs: number
  /** A request that takes longer is taken for a long poll. */
  requestMs: number
  /** How long to go on looking for what should be there, once the page seems done. */
  graceMs: number
  /** The kinds of request that have turned out to be long polls. */
  polls: Set<string>
}

/** `quick` is for exploring. Nothing is confirmed, or called missing, except at the `patient` pace. */
export function newPaces(): Record<'quick' | 'patient', Pace> {
  return {
    quick: { timerMs: 700, requestMs: 8000, graceMs: 0, polls: new Set() },
    patient: { timerMs: 6000, requestMs: 30_000, graceMs: 1500, polls: new Set() },
  }
}

const activity = z.object({ isWaiting: z.boolean(), isChanging: z.boolean() })
const mostChanges = 15

/** Waits until no request, short timer or change of the page is under way, or until `isDone`. */
export async function settle(page: Page, traffic: Traffic, pace: Pace, isDone = async () => false): Promise<void> {
  const end = Date.now() + pace.requestMs + pace.timerMs
  let changes = 0
  while (Date.now() < end && !traffic.hasHeld && !(await isDone())) {
    const events = traffic.events
    if (traffic.pending(pace.requestMs, pace.polls).length > 0) {
      await sleep(25)
      continue
    }
    const now = await evaluateInPage(page, `__tieoff.activity(${pace.timerMs})`, activity).catch((error) => {
      if (error instanceof Diverged || page.isClosed() || /crash/i.test(String(error))) throw error
      // The document was replaced while it was being asked.
      return { isWaiting: true, isChanging: true }
    })
    if (now.isWaiting) await sleep(40)
    else if ((!now.isChanging && events === traffic.events) || ++changes > mostChanges) return
  }
}
