import { isInside, pathOf } from '../app.js'
import { describeControl } from '../browser/target.js'
import { isWrite } from '../browser/traffic.js'
import type { Control, PageView } from '../browser/view.js'
import type { BrowserVisit } from '../browser/visit.js'
import { openPage, type Segment } from '../candidates.js'
import { markNumber, marksIn } from '../marks.js'
import { Diverged, type ElementTarget, type ReplayStep } from '../replay/format.js'
import { performStep } from '../replay/perform.js'
import { ErrorMonitor } from './error-monitor.js'
import type { ExplorationLog } from './exploration-log.js'

/** A visit that records what it does, and checks for faults after every step. */
export class RecordedWalk {
  readonly segments: Segment[] = []
  readonly monitor: ErrorMonitor
  /** What has been typed into empty fields, by `typedKey`. */
  readonly typed = new Set<string>()
  view!: PageView
  /** Called whenever a segment has ended. */
  onSegment = async () => {}

  constructor(
    readonly visit: BrowserVisit,
    readonly log: ExplorationLog,
  ) {
    this.monitor = new ErrorMonitor(this)
  }

  get path(): string {
    return pathOf(this.visit.app, this.visit.page.url())
  }

  /** The path, if opening it would lead here on a fresh copy of the app. */
  get lastingPath(): string | undefined {
    const url = this.visit.page.url()
    if (!isInside(this.visit.app, url) || this.visit.document?.request().method() !== 'GET') return undefined
    const { path } = this
    if (!this.log.hasWritten) this.log.cleanPaths.add(path)
    return this.log.cleanPaths.has(path) || (!/\d/.test(path) && marksIn(path).length === 0) ? path : undefined
  }

  /** The way here. After nothing but links, that is the page's own address. */
  get way(): Segment[] {
    const { lastingPath, segments, visit } = this
    const isLoaded = visit.document?.url() === visit.page.url().replace(/#.*/, '')
    if (lastingPath !== undefined && isLoaded && segments.every(isByAddress)) return [openPage(lastingPath)]
    return segments.map((segment) => ({ ...segment, steps: [...segment.steps] }))
  }

  get length(): number {
    return this.segments.reduce((sum, { steps }) => sum + steps.length, 0)
  }

  /** A mark that no other step of this walk has. */
  newMark(offset = 0): string {
    return markNumber(1 + this.length + offset)
  }

  async segment<T>(isTravel: boolean, act: () => Promise<T>): Promise<T> {
    this.segments.push({ steps: [], from: this.lastingPath, isTravel, wrote: false })
    const result = await act()
    await this.onSegment()
    return result
  }

  /** Does segments again that another walk recorded. */
  async retrace(segments: Segment[]): Promise<void> {
    for (const { steps, isTravel } of segments) {
      this.segments.push({ steps: [], from: this.lastingPath, isTravel, wrote: false })
      for (const step of steps) await this.do(step)
    }
    await this.onSegment()
  }

  async targetOf(control: Control): Promise<ElementTarget> {
    return this.visit.generalise(await describeControl(this.visit.page, control))
  }

  /** Does a step as part of the present segment. `isQuiet` saves looking at the whole page. */
  async do(step: ReplayStep, { isQuiet = false } = {}): Promise<void> {
    const { visit, log } = this
    const segment = this.segments.at(-1) as Segment
    const before = visit.traffic.responses.length
    segment.steps.push(step)
    log.actions++
    try {
      await performStep(visit, step)
    } catch (error) {
      if (visit.hasCrashed) this.monitor.noteEvents()
      throw error
    }
    const wasAsked = visit.dialogs.some(({ type }) => type === 'confirm')
    if ('dismiss' in step && !wasAsked) segment.steps.splice(-1, 1, { ...step, dismiss: undefined })
    this.noteWrites(before)
    await this.look({ isQuiet })
  }

  /** Waits for timers too long to wait for after every step, and looks again if there were any. */
  async linger(): Promise<void> {
    const { visit } = this
    const before = visit.traffic.responses.length
    await visit.settle({ ...visit.session.paces.quick, timerMs: 3000 })
    this.noteWrites(before)
    await this.look({ isQuiet: false })
  }

  private noteWrites(firstResponse: number): void {
    const segment = this.segments.at(-1) as Segment
    segment.wrote ||= this.visit.traffic.responses.slice(firstResponse).some((response) => isWrite(response.request()))
    this.log.hasWritten ||= segment.wrote
  }

  private async look({ isQuiet }: { isQuiet: boolean }): Promise<void> {
    const { visit, log } = this
    for (const request of visit.traffic.refused) log.refused.add(new URL(request.url()).origin)
    if (visit.traffic.hasHeld || !isInside(visit.app, visit.page.url())) {
      this.monitor.noteEvents()
      throw new Diverged(visit.traffic.hasHeld ? 'A request was held back.' : 'That led out of the app.')
    }
    if (isQuiet) return this.monitor.noteEvents()
    this.view = await visit.loadedView()
    ;(this.segments.at(-1) as Segment).to = this.lastingPath
    await this.monitor.noteAll()
  }
}

/** Whether a segment changed nothing but the address. A tab that is only a button leaves no trace there. */
function isByAddress({ isTravel, from, to, steps: [step] }: Segment): boolean {
  const isLink = step !== undefined && 'target' in step && step.target.role === 'link'
  return isTravel && (from !== to || isLink || step?.do === 'open')
}
