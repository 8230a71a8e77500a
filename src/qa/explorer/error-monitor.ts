import { clip, oneLine } from '../../support/index.js'
import { isInside } from '../app.js'
import { isLoginWall } from '../browser/login.js'
import type { PageView } from '../browser/view.js'
import type { BrowserVisit } from '../browser/visit.js'
import type { BugCandidate, Segment } from '../candidates.js'
import { findAxeFaults } from '../faults/axe.js'
import { errorFault, responseFault } from '../faults/event-faults.js'
import { type PageFault, severityOf } from '../faults/fault.js'
import { crashFault, findViewFaults } from '../faults/page-faults.js'
import { pageOf, patternOf } from '../marks.js'
import { assertionWords, sentence } from '../replay/describe.js'
import type { ExplorationLog } from './exploration-log.js'

/** Where a walk is, and how it got there. */
interface WalkState {
  visit: BrowserVisit
  view: PageView
  path: string
  segments: Segment[]
  log: ExplorationLog
}

/** Turns what goes wrong during a walk into bug candidates. */
export class ErrorMonitor {
  /** How many certain faults the walk has met. */
  faultCount = 0
  private readonly read = { responses: 0, errors: 0 }
  private readonly shown = new Set<string>()

  constructor(private readonly walk: WalkState) {}

  noteEvents(): void {
    this.noteFaults(this.takeNewEvents())
  }

  async noteAll(): Promise<void> {
    const { visit, view, log, path } = this.walk
    const events = this.takeNewEvents()
    log.hasMetLogin ||= !visit.app.saved && isLoginWall(view)
    if (visit.status >= 400) return this.noteFaults(events)
    log.pages.add(pageOf(path))
    const isNew = ({ kind, key, doubt }: PageFault) =>
      this.shown.size < this.shown.add(`${kind} ${key} ${path} ${doubt}`).size
    this.noteFaults([...events, ...(await findViewFaults(visit, view)).filter(isNew)])
  }

  async noteAxe(): Promise<void> {
    const { visit, view } = this.walk
    if (!view.isHtml || view.isBlank || visit.status >= 400) return
    // A page's own scripts can keep axe from running, and that is no reason to stop exploring it.
    for (const fault of await findAxeFaults(visit).catch(() => [])) this.recordFault(fault)
  }

  private takeNewEvents(): PageFault[] {
    const { visit } = this.walk
    const responses = visit.traffic.responses.slice(this.read.responses)
    const errors = visit.errors.slice(this.read.errors)
    this.read.responses += responses.length
    this.read.errors += errors.length
    for (const text of visit.logged.splice(0)) this.noteLogged(text)
    return [
      ...(visit.hasCrashed ? [crashFault] : []),
      ...responses.flatMap((response) => responseFault(visit, response) ?? []),
      ...errors.map((error) => errorFault(visit, error)),
    ]
  }

  private noteLogged(text: string): void {
    if (/^Failed to load resource|net::ERR_/.test(text)) return
    const message = clip(oneLine(text), 200)
    this.record({
      title: `Console error: ${clip(message, 80)}`,
      severity: 'low',
      expected: 'Nothing is logged as an error.',
      actual: message,
      doubt: 'An app may log an error that it has dealt with.',
      names: [`logged ${patternOf(message)}`],
    })
  }

  /** What follows from a fault in the same step is part of that fault, not another. */
  private noteFaults(faults: PageFault[]): void {
    const sure = faults.filter(({ doubt }) => !doubt)
    const isTravel = this.walk.segments.at(-1)?.isTravel
    const cause =
      sure.find(({ kind, title }) => kind === 'server-error' || title.startsWith('The script')) ??
      sure.find(({ kind }) => kind === 'error')
    const follows = (fault: PageFault) =>
      cause !== undefined &&
      cause.kind !== fault.kind &&
      (fault.kind === 'blank' ||
        (fault.kind === 'error' && (!isTravel || /JSON|fetch|status|HTTP|\b5\d\d\b|not defined/i.test(fault.actual))) ||
        (fault.kind === 'junk' && !isTravel && cause.kind === 'server-error'))
    const effects = faults
      .filter(follows)
      .map(({ actual }) => ` Then: ${actual}`)
      .join('')
    for (const fault of faults.filter((one) => !follows(one))) this.recordFault(fault, fault === cause ? effects : '')
    this.faultCount += sure.filter(({ kind }) => /error|blank|dead-link/.test(kind)).length
  }

  private recordFault({ kind, key, title, actual, doubt, except }: PageFault, effects = ''): void {
    const { segments, path, log } = this.walk
    const last = segments.at(-1) as Segment
    const step = last.steps.at(-1)
    if (kind === 'dead-link') {
      // Only a link promises a page. A form may rightly answer "not found", and so may an address that is opened.
      if (!step || !('target' in step) || /404|not found/i.test(step.target.name ?? '')) return
      if (!last.isTravel) doubt ??= 'A form or button may rightly lead to "not found".'
    }
    const assertion = { that: 'no-fault', kind, key, ...(except && !doubt && { except }) } as const
    const isLocal = /blank|junk|overflow|axe/.test(kind) && !(kind === 'axe' && doubt)
    const names = isLocal ? [`${kind} ${key} at ${pageOf(path)}`] : [`${kind} ${key}`]
    if (isLocal && kind !== 'blank') names.push(`${kind} ${key} ${kind === 'overflow' ? actual : patternOf(actual)}`)
    const expected = `${sentence(assertionWords(assertion))}.`
    const mayDependOnOthers = log.hasWritten && !last.wrote && (last.isTravel || isLocal)
    const severity = doubt ? 'low' : severityOf[kind]
    this.record({ title, severity, expected, actual: actual + effects, doubt, assertion, names, mayDependOnOthers })
  }

  record(candidate: Omit<BugCandidate, 'where' | 'device' | 'segments'>): void {
    const { visit, log, segments } = this.walk
    const where = isInside(visit.app, visit.page.url()) ? this.walk.path : (segments.at(-1)?.from ?? '')
    // With no reset, a shorter replay could seem to work only because this walk's data is still there.
    const writer = candidate.mayDependOnOthers && !visit.app.reset ? segments.findLast(({ wrote }) => wrote) : undefined
    const copies = segments.map((segment) => ({
      ...segment,
      steps: [...segment.steps],
      isNeeded: segment.isNeeded || segment === writer || segment === segments.at(-1),
    }))
    log.candidates.add({ ...visit.generalise({ ...candidate, where }), device: visit.device, segments: copies })
  }
}
