import type { BrowserContext, Page, Request, Response, Route } from 'playwright-core'
import { isInside, type QaApp } from '../app.js'
import { patternOf } from '../marks.js'

export const isWrite = (request: Request) => !/^(GET|HEAD|OPTIONS)$/.test(request.method())

const endless = ['eventsource', 'media', 'websocket', 'ping']
const kindOf = (request: Request) => `${request.method()} ${patternOf(request.url().replace(/\?.*/, ''))}`
const slowMs = 10_000

/** The requests of one visit. */
export class Traffic {
  readonly responses: Response[] = []
  /** Requests to other origins, none of which was sent. */
  readonly refused: Request[] = []
  /** Requests on which the app's own server hung up. */
  readonly unanswered: Request[] = []
  /** Counts every start and end, so that a caller can tell whether anything has happened. */
  events = 0
  /** Whether data also arrives in ways that leave no response to read. */
  isStreaming = false
  /** Whether a request was kept back by `startDryRun`. */
  hasHeld = false
  isDry = false
  private readonly open = new Map<Request, number>()
  private readonly slowEnds = new Map<string, number>()

  constructor(
    private readonly context: BrowserContext,
    private readonly app: QaApp,
  ) {
    context.on('request', (request) => this.noteStart(request))
    context.on('response', (response) => this.responses.push(response))
    context.on('requestfinished', (request) => this.noteEnd(request))
    context.on('requestfailed', (request) => {
      const isCut =
        /ERR_(CONNECTION|EMPTY_RESPONSE)/.test(request.failure()?.errorText ?? '') &&
        /fetch|xhr|script/.test(request.resourceType())
      if (isCut && isInside(app, request.url())) this.unanswered.push(request)
      this.noteEnd(request)
    })
    context.on('page', (page) => {
      page.on('websocket', (socket) => {
        this.isStreaming = true
        socket.on('framereceived', () => this.events++)
      })
      // What the last document left open is never reported as ended.
      page.on('domcontentloaded', () => this.forgetBefore(this.documentOf(page)))
    })
  }

  /** The response that brought what a page now shows. */
  documentOf(page: Page): Response | undefined {
    return this.responses.findLast((response) => {
      try {
        return response.request().isNavigationRequest() && response.frame() === page.mainFrame()
      } catch {
        // A worker's requests and a new window's first have no frame.
        return false
      }
    })
  }

  private noteStart(request: Request): void {
    if (!/^http/.test(request.url())) return
    this.events++
    if (request.resourceType() === 'eventsource') this.isStreaming = true
    if (!isInside(this.app, request.url())) this.refused.push(request)
    if (!endless.includes(request.resourceType())) this.open.set(request, Date.now())
  }

  private noteEnd(request: Request): void {
    const at = this.open.get(request)
    if (at === undefined) return
    this.open.delete(request)
    this.events++
    if (Date.now() - at > slowMs) this.slowEnds.set(kindOf(request), Date.now())
  }

  private forgetBefore(document: Response | undefined): void {
    const since = document?.request().timing().startTime ?? 0
    for (const [request, at] of this.open) if (at < since) this.open.delete(request)
  }

  /** The requests that have no end yet. One that outlasts `limitMs`, or follows a slow one at once, joins `polls`. */
  pending(limitMs: number, polls: Set<string>): Request[] {
    for (const [request, at] of this.open) {
      const isRenewed = Math.abs(at - (this.slowEnds.get(kindOf(request)) ?? 0)) < 300
      if ((isRenewed || Date.now() - at > limitMs) && /fetch|xhr|image/.test(request.resourceType()))
        polls.add(kindOf(request))
    }
    return [...this.open.keys()].filter((request) => !polls.has(kindOf(request)))
  }

  /** From now on, requests that could change data get no answer, so the page cannot take them for failures. */
  async startDryRun(): Promise<void> {
    if (this.isDry) return
    this.isDry = true
    await this.context.route('**', (route) => {
      // Some apps delete by a plain link. "No content" leaves the page where it is.
      const isLeaving = route.request().isNavigationRequest()
      if (!isLeaving && !isWrite(route.request())) return route.fallback()
      this.hasHeld = true
      return isLeaving ? route.fulfill({ status: 204 }) : undefined
    })
  }

  /** Keeps scripts' writes back during `action`, so that its result does not hang on how quick the server is. */
  async delayingWrites(action: () => Promise<void>): Promise<void> {
    const kept: Route[] = []
    let isOver = false
    await this.context.route('**', (route) => {
      if (isOver || !isWrite(route.request()) || route.request().isNavigationRequest()) return route.fallback()
      kept.push(route)
      return undefined
    })
    try {
      await action()
    } finally {
      isOver = true
      await Promise.allSettled(kept.map((route) => route.fallback()))
    }
  }
}
