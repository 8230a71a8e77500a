import { setTimeout as sleep } from 'node:timers/promises'
import type { BrowserContext, Dialog, Locator, Page, Response } from 'playwright-core'
import { messageOf, oneLine } from '../../support/index.js'
import type { QaApp } from '../app.js'
import { idSlot, markNumber, newId, passwordSlot } from '../marks.js'
import { targetWords } from '../replay/describe.js'
import { type Device, Diverged, type ElementTarget, withTexts } from '../replay/format.js'
import type { QaSession } from './session.js'
import { type Pace, settle } from './settle.js'
import { locate } from './target.js'
import { Traffic } from './traffic.js'
import { type PageView, readView } from './view.js'

/** One visit to the app, in a browser context of its own. */
export class BrowserVisit {
  readonly id = newId()
  readonly app: QaApp
  readonly errors: Error[] = []
  /** Console errors that nothing has taken yet. */
  readonly logged: string[] = []
  hasCrashed = false
  /** The dialogs that the last step brought up. */
  dialogs: { type: string; message: string }[] = []
  willDismiss = false

  private constructor(
    readonly session: QaSession,
    readonly device: Device,
    readonly pace: Pace,
    readonly context: BrowserContext,
    readonly traffic: Traffic,
    readonly page: Page,
  ) {
    this.app = session.app
    context.on('weberror', (event) => this.errors.push(event.error()))
    context.on('console', (message) => message.type() === 'error' && this.logged.push(message.text()))
    context.on('dialog', (dialog) => this.answer(dialog).catch(() => {}))
    page.on('crash', () => {
      this.hasCrashed = true
    })
  }

  static async during<T>(
    session: QaSession,
    device: Device,
    pace: Pace,
    use: (visit: BrowserVisit) => Promise<T>,
  ): Promise<T> {
    const { app, pool } = session
    app.isFresh = false
    const context = await pool.unlessClosed(pool.newContext(app, device))
    try {
      context.setDefaultTimeout(pace.requestMs + pace.timerMs)
      context.setDefaultNavigationTimeout(60_000)
      const traffic = new Traffic(context, session.app)
      const start = (page: Page) => use(new BrowserVisit(session, device, pace, context, traffic, page))
      return await pool.unlessClosed(context.newPage().then(start))
    } finally {
      if (pool.isUp) await pool.unlessClosed(context.close()).catch(() => {})
    }
  }

  get document(): Response | undefined {
    return this.traffic.documentOf(this.page)
  }

  get status(): number {
    return this.document?.status() ?? 200
  }

  private answer(dialog: Dialog): Promise<void> {
    this.dialogs.push({ type: dialog.type(), message: dialog.message() })
    if (dialog.type() === 'confirm' && this.willDismiss) return dialog.dismiss()
    return dialog.accept(dialog.type() === 'prompt' ? this.expand(markNumber(0)) : undefined)
  }

  /** Fills in the slots of a replay's step or assertion. */
  expand<T>(value: T): T {
    return withTexts(value, (text) =>
      text.replaceAll(idSlot, this.id).replaceAll(passwordSlot, () => this.app.password ?? ''),
    )
  }

  /** The reverse, for what is recorded. */
  generalise<T>(value: T): T {
    const { password } = this.app
    const hide = (text: string) => (password ? text.replaceAll(password, passwordSlot) : text)
    return withTexts(value, (text) =>
      text.split(passwordSlot).map(hide).join(passwordSlot).replace(new RegExp(this.id, 'gi'), idSlot),
    )
  }

  settle(pace = this.session.paces.quick): Promise<void> {
    return settle(this.page, this.traffic, pace)
  }

  /** Whether something comes true before the page is done and the grace is over. */
  async comesTrue(condition: () => Promise<boolean>, pace = this.pace): Promise<boolean> {
    let isTrue = false
    const look = async () => {
      isTrue ||= await condition().catch(() => false)
      return isTrue
    }
    await settle(this.page, this.traffic, pace, look)
    // Counted in attempts, not by the clock, so that a busy machine gets longer.
    for (let waited = 0; !(await look()) && waited < pace.graceMs; waited += 150) await sleep(150)
    return isTrue
  }

  /** The one element that a target names. A near match is not accepted, since it could hide a bug. */
  async find(target: ElementTarget): Promise<Locator> {
    const locator = locate(this.page, this.expand(target))
    let found = 0
    await this.comesTrue(async () => {
      found = await locator.count()
      return found === 1
    })
    if (found === 1) return locator
    const words = targetWords(target)
    throw new Diverged(found === 0 ? `Could not find ${words}.` : `${found} elements fit ${words}.`)
  }

  async view(): Promise<PageView> {
    const look = () => readView(this.page)
    const view = await look().catch(() => this.settle().then(look))
    view.text += this.dialogs.map(({ message }) => `\n${message}`).join('')
    return view
  }

  /** The view, once a page that is empty or says that it is loading has had time to fill. */
  async loadedView(): Promise<PageView> {
    const view = await this.view()
    if (!view.isBlank && !view.isLoading) return view
    const isLoaded = async () => {
      const { isBlank, isLoading } = await this.view()
      return !isBlank && !isLoading
    }
    if (await this.comesTrue(isLoaded, this.session.paces.patient)) await this.settle()
    return this.view()
  }
}

/** The first line of an error from the browser, without the name of the call. */
export function reasonOf(error: unknown): string {
  return oneLine(messageOf(error).split('\n')[0] ?? '').replace(/^\w+\.\w+: /, '')
}
