import { isWrite } from '../browser/traffic.js'
import type { PageView } from '../browser/view.js'
import { readServedWords } from '../faults/page-faults.js'
import { patternOf } from '../marks.js'
import { checkAssertion } from '../replay/assertion.js'
import { assertionWords, sentence } from '../replay/describe.js'
import type { ReplayAssertion, ReplayStep } from '../replay/format.js'
import { signatureOf } from './control-purpose.js'
import type { RecordedWalk } from './walk.js'

/** How things stood before an action, to tell afterwards what it did. */
export interface BeforeAction {
  view: PageView
  responses: number
  faultCount: number
}

export const captureBefore = ({ view, visit, monitor }: RecordedWalk): BeforeAction => ({
  view,
  responses: visit.traffic.responses.length,
  faultCount: monitor.faultCount,
})

const refusal =
  /\b(error|invalid|required|must|cannot|can.t|could ?n.t|not (be )?saved|failed|too (long|short|many)|already|try again|denied|wrong)\b/i
const provisional =
  /moderat|awaiting|pending|for review|preview|draft|unsaved|temporar|this (session|tab)|not (be )?(saved|stored|kept)|(on|you) (reload|refresh)/i
const saysNotKept = /unsaved|this (session|tab)|not (be )?(saved|stored|kept)|(on|you) (reload|refresh)/i
const paging = /^(next|older|more|load more|show more|page )|^[›»]|^2$/i

/** What an action led to. */
export function outcomeOf(walk: RecordedWalk, before: BeforeAction) {
  const { view, visit, monitor } = walk
  const old = new Set(before.view.text.split('\n'))
  const said = view.text
    .split('\n')
    .filter((line) => !old.has(line) && !view.rows.includes(line.trim()))
    .join('\n')
  const writes = visit.traffic.responses.slice(before.responses).filter((response) => isWrite(response.request()))
  const isRefused =
    monitor.faultCount > before.faultCount || refusal.test(said) || writes.some((response) => response.status() >= 400)
  return {
    isRefused,
    saysSaved: !isRefused && /\b(saved|updated)\b/i.test(said) && !provisional.test(said),
    wrote: writes.length > 0 || view.storage.writes > before.view.storage.writes,
    isProvisional:
      provisional.test(said) || /moderat|awaiting|preview|draft/i.test(view.rows.join()) || saysNotKept.test(view.text),
  }
}

export interface ExpectationLabel {
  title: string
  /** The same for the same expectation of the same control. */
  name: string
  doubt?: string
}

/** Records a bug candidate unless the assertion holds. Says whether it held. */
export async function expect(walk: RecordedWalk, assertion: ReplayAssertion, label: ExpectationLabel) {
  const { title, name, doubt } = label
  const actual = await checkAssertion(walk.visit, assertion)
  if (actual === undefined) return true
  const expected = `${sentence(assertionWords(assertion))}.`
  walk.monitor.record({ title, severity: doubt ? 'low' : 'medium', expected, actual, doubt, assertion, names: [name] })
  return false
}

/** Reloads, and expects each of `facts`, which hold now, to hold still. */
export async function expectLasting(
  walk: RecordedWalk,
  before: BeforeAction,
  facts: ReplayAssertion[],
  label: ExpectationLabel,
): Promise<void> {
  const { visit, view } = walk
  const isPosted = visit.document?.request().method() !== 'GET'
  // Reloading the answer to a form would send the form again.
  if (facts.length === 0 || (isPosted && view.url !== before.view.url)) return
  const tab = walk.segments.slice(0, -1).findLast(({ isTravel, steps }) => isTravel && steps[0]?.do === 'click')
  const segment = walk.segments.at(-1)
  const shared = [...(segment?.steps ?? [])]
  await walk.do(isPosted ? { do: 'open', path: walk.path } : { do: 'reload' })
  // An app with no addresses for its views starts over at its first.
  if (!isSamePlace(walk.view, view, before.view) && tab) for (const step of tab.steps) await walk.do(step)
  if (!segment || !isSamePlace(walk.view, view, before.view) || walk.monitor.faultCount > before.faultCount) return

  const isLasting = (text: string) => text !== '' && walk.view.headings.includes(text) && patternOf(text) === text
  const heading = view.headings.findLast(isLasting)
  const landmarks: ReplayStep[] = heading ? [{ do: 'see', assertion: { that: 'shows', text: heading } }] : []
  const returning = segment.steps.slice(shared.length)
  for (const fact of facts) {
    segment.steps = [...shared, { do: 'see', assertion: fact }, ...returning, ...landmarks]
    const doubt = label.doubt ?? (fact.that === 'shows' ? await doubtOfLoss(walk, visit.expand(fact.text)) : undefined)
    if (!(await expect(walk, fact, { ...label, doubt }))) break
  }
  segment.steps = [...shared, ...returning]
}

/** A record that is out of sight may only be filtered out. */
async function doubtOfLoss({ view, visit }: RecordedWalk, mark: string): Promise<string | undefined> {
  if (view.controls.some(({ label }) => paging.test(label))) return 'It may be on another page of the list.'
  const isLoaded = view.storage.marks.includes(mark) || (await readServedWords(visit))?.includes(mark)
  return isLoaded ? 'The page has loaded it, and may be hiding it on purpose.' : undefined
}

/** Whether a view has all the headings and form controls that were there both before and after an action. */
function isSamePlace(view: PageView, after: PageView, before: PageView): boolean {
  const landmarksOf = ({ headings, controls }: PageView) => [
    ...headings.map(patternOf),
    ...controls.filter(({ row, form, kind }) => !row && form >= 0 && kind !== 'check').map(signatureOf),
  ]
  const [now, earlier] = [landmarksOf(view), landmarksOf(before)]
  const isElsewhere = after.url !== before.url
  return (
    view.url === after.url &&
    (after.rows.length === 0 || filtersOf(view).every((filter) => filtersOf(after).includes(filter))) &&
    landmarksOf(after).every((one) => now.includes(one) || (!isElsewhere && !earlier.includes(one)))
  )
}

/** The tabs, selects and radio buttons that may decide which records are listed. */
function filtersOf({ selected, controls }: PageView): string[] {
  const forms = controls.filter(({ kind }) => kind === 'field').map(({ form }) => form)
  const loose = controls.filter(({ row, form }) => !row && !forms.includes(form))
  const choices = loose.map(({ chosen, type, isChecked, label }) => (type === 'radio' && isChecked ? label : chosen))
  return [...selected.map(patternOf), ...choices.filter(Boolean)]
}
