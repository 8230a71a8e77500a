import type { Response } from 'playwright-core'
import { isInside, pathOf, shownPath } from '../app.js'
import type { View } from '../browser/view.js'
import type { Visit } from '../browser/visit.js'
import { marksIn, ownerOf, pageOf } from '../marks.js'
import { axeFaults } from './axe.js'
import { doubtOfRefused, errorFault, responseFault } from './events.js'
import type { Fault, FaultKind } from './fault.js'
import { junkFaults, sourceWords } from './junk.js'

/** A scroll bar's width or a rounding error is not worth a finding. */
const leastOverflow = 20
const notFound = /^((error )?404\W*)?((page )?not found|page does(n.t| not) exist|no such page)\W*(404\W*)?$|^404$/i

export const crash: Fault = { kind: 'crash', key: '', title: 'The page crashes', actual: "The browser's tab crashed." }

/** All that a visit has shown so far of one kind of fault. */
export async function faultsOfKind(visit: Visit, kind: FaultKind, key: string): Promise<Fault[]> {
  if (kind === 'crash') return visit.hasCrashed ? [crash] : []
  if (kind === 'error') return visit.errors.map((error) => errorFault(visit, error))
  if (kind === 'axe') return axeFaults(visit, key.split(' ')[0])
  const isAnswer = /^[A-Z]+ /.test(key) && kind !== 'junk'
  const faults = isAnswer
    ? visit.traffic.responses.flatMap((response) => responseFault(visit, response) ?? [])
    : await viewFaults(visit, await visit.view())
  return faults.filter((fault) => fault.kind === kind)
}

export async function viewFaults(visit: Visit, view: View): Promise<Fault[]> {
  if (!view.isHtml || !isInside(visit.app, view.url)) return []
  const path = pathOf(visit.app, view.url)
  const [page, shown] = [pageOf(path), shownPath(path)]
  const faults: Fault[] = []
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
  const junk = junkFaults(places, { ...view, sources: await sourcesOf(visit) })
  return [...faults, ...junk.map((fault) => ({ ...fault, doubt: fault.doubt ?? doubtOfRefused(visit, /fetch|xhr/) }))]
}

const bodies = new WeakMap<Response, string | undefined>()

/** The words that the server has sent for the present page. Unknown if any of it cannot be read. */
export async function sourcesOf({ traffic, page, app }: Visit): Promise<string | undefined> {
  if (traffic.isStreaming) return undefined
  const start = traffic.responses.indexOf(traffic.documentOf(page) as Response)
  const texts = traffic.responses
    .slice(start)
    .filter(
      (one) => /document|script|fetch|xhr/.test(one.request().resourceType()) && !/^(3..|204)$/.test(`${one.status()}`),
    )
  const open = traffic.pending(Number.POSITIVE_INFINITY, new Set())
  for (const response of texts) {
    if (open.includes(response.request())) return undefined
    if (!bodies.has(response)) bodies.set(response, await response.text().then(sourceWords, () => undefined))
  }
  const words = texts.map((response) => bodies.get(response))
  return words.includes(undefined) ? undefined : words.join('') + sourceWords(JSON.stringify(app.saved ?? ''))
}
