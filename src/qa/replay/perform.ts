import type { Locator } from 'playwright-core'
import { isInside, shownPath, urlOf } from '../app.js'
import { logIn } from '../browser/login.js'
import { type BrowserVisit, reasonOf } from '../browser/visit.js'
import { passwordSlot } from '../marks.js'
import { checkAssertion } from './assertion.js'
import { assertionWords, stepWords } from './describe.js'
import { Diverged, type ReplayStep } from './format.js'

type Action = Extract<ReplayStep, { target: unknown }>

/** Does one step, and waits for the page to take it in. Whatever goes wrong is thrown as `Diverged`. */
export async function performStep(visit: BrowserVisit, step: ReplayStep): Promise<void> {
  try {
    if (step.do === 'see') return await see(visit, step)
    // A save that is put off for a moment would be lost, and look like a bug.
    if (step.do === 'reload') await visit.settle(visit.pace)
    visit.dialogs = []
    if ('target' in step) await act(visit, step, await visit.find(step.target))
    else if (step.do === 'open') await open(visit, step.path.replace(/\{\{id\}\}|%7B%7Bid%7D%7D/g, visit.id))
    else await (step.do === 'reload' ? visit.page.reload() : visit.page.goBack())
    await visit.settle()
  } catch (error) {
    throw error instanceof Diverged ? error : new Diverged(`"${stepWords(step)}" failed: ${reasonOf(error)}`)
  }
}

async function see(visit: BrowserVisit, { assertion }: Extract<ReplayStep, { do: 'see' }>): Promise<void> {
  const actual = await checkAssertion(visit, assertion)
  if (actual !== undefined) throw new Diverged(`It should be that ${assertionWords(assertion)}. ${actual}`)
}

async function open(visit: BrowserVisit, path: string): Promise<void> {
  const url = urlOf(visit.app, path)
  if (!isInside(visit.app, url)) throw new Diverged(`${shownPath(path)} is outside the app. Allow it with --origin.`)
  const go = async () => {
    const [before, refused] = [visit.traffic.responses.length, visit.traffic.refused.length]
    await visit.page.goto(url, { waitUntil: 'domcontentloaded' }).catch((error) => {
      const away = visit.traffic.refused.slice(refused).find((request) => request.isNavigationRequest())
      if (away) throw new Diverged(`The app leads to ${new URL(away.url()).origin}. Allow that with --origin.`)
      // Chromium shows its own page for an error with no body. The status tells more than that does.
      if (!visit.traffic.responses.slice(before).some((response) => response.status() >= 400)) throw error
    })
    await visit.settle()
  }
  // Only a visit's first page logs in. Later, being logged out may be the very thing that is tested.
  const isFirst = visit.page.url() === 'about:blank'
  await go()
  if (isFirst && (await logIn(visit)) && visit.page.url() !== url) await go()
}

async function act(visit: BrowserVisit, step: Action, locator: Locator): Promise<void> {
  visit.willDismiss = step.dismiss ?? false
  if (step.dry) await visit.traffic.startDryRun()
  const options = { noWaitAfter: visit.traffic.isDry }
  const text = 'text' in step ? visit.expand(step.text) : ''
  if ('text' in step && step.text.includes(passwordSlot) && (await locator.getAttribute('type')) !== 'password')
    throw new Diverged('The password may only be typed into a password field.')
  switch (step.do) {
    case 'click':
      return locator.click(options)
    case 'double-click':
      return visit.traffic.delayingWrites(() => locator.dblclick({ delay: 40 }))
    case 'hover':
      return locator.hover()
    case 'fill':
      return locator.fill(text)
    case 'type':
      return locator.pressSequentially(text)
    case 'select':
      return void (await locator.selectOption({ label: text }))
    case 'press':
      return locator.press(text, options)
  }
}
