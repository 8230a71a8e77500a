import type { Response } from 'playwright-core'
import { isInside, pathOf, shownPath } from '../app.js'
import type { PageView } from '../browser/view.js'
import type { BrowserVisit } from '../browser/visit.js'
import { marksIn, ownerOf, pageOf } from '../marks.js'
import { findAxeFaults } from './axe.js'
import { doubtOfRefused, errorFault, responseFault } from './event-faults.js'
import type { FaultKind, PageFault } from './fault.js'
import { leakedValueFaults, sourceWords } from './leaked-values.js'

/** A scroll bar's width or a rounding error is not worth a finding. */
const leastOverflow = 20
const notFound = /^((error )?404\W*)?((page )?not found|page does(n.t| not) exist|no such page)\W*(404\W*)?$|^404$/i

export const crashFault: PageFault = {
  kind: 'crash',
  key: '',
  title: 'The page crashes',
  actual: "The browser's tab crashed.",
}

/** All that a visit has shown so far of one kind of fault. */
export async function findFaultsOfKind(visit: BrowserVisit, kind: FaultKind, key: string): Promise<PageFault[]> {
  if (kind === 'crash') return visit.hasCrashed ? [crashFault] : []
  if (kind === 'error') return visit.errors.map((error) => errorFault(visit, error))
  if (kind === 'axe') return findAxeFaults(visit, key.split(' ')[0])
  const isAnswer = /^[A-Z]+ /.test(key) && kind !== 'junk'
  const faults = isAnswer
    ? visit.traffic.responses.flatMap((response) => responseFault(visit, response) ?? [])
    : await findViewFaults(visit, await visit.view())
  return faults.filter((fault) => fault.kind === kind)
}

export async function findViewFaults(visit: BrowserVisit, view: PageView): Promise<PageFault[]> {
  if (!view.isHtml || !isInside(visit.app, view.url)) return []
  const path = pathOf(visit.app, view.url)
  const [page, shown] = [pageOf(path), shownPath(path)]
  const faults: PageFault[] = []
  if (view.isBlank) {
    const doubt = doubtOfRefused(visit, /script|fetch|xhr/)
    faults.push({ kind: 'blank', key: '', title: `Blank page at ${shown}`, actual: 'The page shows nothing.', doubt })
  }
  const heading = view.headings.find((text) => notFound.test(text))
  if (heading && view.text.length < 600 && marksIn(view.url).length === 0) {
    const actual = `${shown} says "${heading}".`
    faults.push({ kind: 'dead-link', key: `page ${page}`, title: `Dead link to ${shown}`, actual })
  }
  if (view.overflow && view.overflow.pixels >= leastOverflow) {
    const { pixels, shape } = view.overflow
    faults.push({
      kind: 'overflow',
      key: '',
      title: `The page overflows sideways on a ${visit.device}`,
      actual: `${shape} makes the page ${pixels} pixels wider than the screen.`,
      doubt: doubtOfRefused(visit, /stylesheet/),
    })
  }
  // Another visit's rows are that visit's to report, as only it knows the steps that made them.
  const places = view.junk.filter(({ row }) => ownerOf(row, visit.id) !== 'other')
  if (places.length === 0) return faults
  const leaked = leakedValueFaults(places, { ...view, sources: await readServedWords(visit) })
  return [...faults, ...leaked.map((fault) => ({ ...fault, doubt: fault.doubt ?? doubtOfRefused(visit, /fetch|xhr/) }))]
}

const bodies = new WeakMap<Response, string | undefined>()

/** The words that the server has sent for the present page. Unknown if any of it cannot be read. */
export async function readServedWords({ traffic, page, app }: BrowserVisit): Promise<string | undefined> {
  if (traffic.isStreaming) return undefined
  const start = traffic.responses.indexOf(traffic.documentOf(page) as Response)
  const hasText = (response: Response) =>
    /document|script|fetch|xhr/.test(response.request().resourceType()) && !/^(3..|204)$/.test(`${response.status()}`)
  const texts = traffic.responses.slice(start).filter(hasText)
  const open = traffic.pending(Number.POSITIVE_INFINITY, new Set())
  for (const response of texts) {
    if (open.includes(response.request())) return undefined
    if (!bodies.has(response)) bodies.set(response, await response.text().then(sourceWords, () => undefined))
  }
  const words = texts.map((response) => bodies.get(response))
  return words.includes(undefined) ? undefined : words.join('') + sourceWords(JSON.stringify(app.saved ?? ''))
}
