import { shownPath } from '../app.js'
import { isWrite } from '../browser/traffic.js'
import type { Control, PageView } from '../browser/view.js'
import { withoutEdits } from '../marks.js'
import { checkAssertion, textPattern } from '../replay/assertion.js'
import { quote } from '../replay/describe.js'
import type { ReplayAssertion } from '../replay/format.js'
import { findAgain, isSearch } from './control-purpose.js'
import { type BeforeAction, captureBefore, expect, expectLasting, outcomeOf } from './expectations.js'
import { type FilledField, type Form, fillIn, send } from './fill-form.js'
import type { RecordedWalk } from './walk.js'

type ActionOutcome = ReturnType<typeof outcomeOf>

const keeping =
  /\b(save|add|create|post|update|publish|submit|new|comment|book|done|log|record|sign|reserve|rename)\b|^\+$/i
/** A form has the same bugs whoever made the record that it edits. */
const nameKey = ({ key }: Form) => key.replace(/ of own$/, '')
const nameOf = ({ button, fields }: Form) => quote((button ?? fields[0])?.label || 'the form')

/** Whether the mark shows as a record's data, and not as an echo such as "No results for…". */
function isStored({ mark, field }: FilledField, walk: RecordedWalk, before: PageView): boolean {
  if (!mark) return false
  const typed = walk.visit.expand(mark)
  if (walk.view.rows.some((row) => row.toLowerCase().includes(typed))) return true
  const old = withoutEdits(field.value)
  const lines = walk.view.text.split('\n').filter((line) => line.toLowerCase().includes(typed))
  return (
    old !== '' &&
    lines.some((line) => withoutEdits(before.text).includes(withoutEdits(line)) || withoutEdits(line).trim() === old)
  )
}

const timesShown = (walk: RecordedWalk, mark: string) =>
  walk.view.text.match(textPattern(walk.visit.expand(mark)))?.length ?? 0
const rowsWith = (walk: RecordedWalk, mark: string) =>
  walk.view.rows.filter((row) => row.toLowerCase().includes(walk.visit.expand(mark)))

/** Sends a form with valid data, and expects what it saved to survive a reload. Says whether it may add records. */
export async function save(walk: RecordedWalk, form: Form): Promise<boolean> {
  const before = captureBefore(walk)
  const entries = await fillIn(walk, form, 'valid')
  if (!(await send(walk, form))) return false
  const first = outcomeOf(walk, before)
  if (!first.saysSaved && !entries.some((entry) => isStored(entry, walk, before.view))) await walk.linger()
  const outcome = first.saysSaved ? first : outcomeOf(walk, before)
  const isKeeping = !form.fields.some(isSearch) && (!form.button || keeping.test(form.button.label))
  if (outcome.isRefused || !isKeeping) return false

  const stored = entries.filter((entry) => isStored(entry, walk, before.view))
  const facts: ReplayAssertion[] = stored.map(({ mark = '' }) => ({ that: 'shows', text: mark }))
  if (outcome.saysSaved && isSettings(form, walk.view)) facts.push(...(await keptValues(walk, entries)))
  const [mark] = entries.flatMap((entry) => (entry.field.value === '' && entry.mark) || [])
  const mayAdd = mark !== undefined && rowsWith(walk, mark).length <= 1 && (stored.length > 0 || outcome.wrote)
  const label = { title: `What ${nameOf(form)} saves is lost on reload`, name: `lasting ${nameKey(form)}` }
  await expectLasting(walk, before, facts, { ...label, doubt: doubtOfSaving(walk, form, outcome) })
  return mayAdd
}

/** Whether a form stands for one lasting record. Any other form rightly starts afresh after a reload. */
function isSettings({ button }: Form, { headings, url, rows }: PageView): boolean {
  const isPlace = /settings|preferences|profile|account|options|\bedit\b/i.test(`${headings.join(' ')} ${url}`)
  return isPlace && rows.length === 0 && /^(save|update)/i.test(button?.label ?? '')
}

/** The fields that still hold what was put in them. */
async function keptValues(walk: RecordedWalk, entries: FilledField[]): Promise<ReplayAssertion[]> {
  const facts: ReplayAssertion[] = []
  for (const { field, target, text } of entries) {
    const isNotKept =
      field.type === 'password' || /reason|comment|confirm|agree|secret|token|key|card/i.test(field.label)
    if (isNotKept || !findAgain(field, walk.view)) continue
    const fact: ReplayAssertion =
      field.kind === 'check'
        ? { that: 'state', target, is: text === 'checked' ? 'checked' : 'unchecked' }
        : { that: 'value', target, text }
    if ((await checkAssertion(walk.visit, fact)) === undefined) facts.push(fact)
  }
  return facts
}

function doubtOfSaving({ view, visit }: RecordedWalk, form: Form, outcome: ActionOutcome): string | undefined {
  if (outcome.saysSaved) return undefined
  if (outcome.isProvisional) return 'The page speaks of drafts, reviews or data that is not kept.'
  const isLarger = ({ kind, label }: Control) =>
    kind === 'button' && /^(save|submit|send|place|finish)/i.test(label) && label !== form.button?.label
  const isApart = ({ isSubmit, label }: Control) => isSubmit && !/^save/i.test(label)
  if (!outcome.wrote && view.controls.some((control) => isLarger(control) && !control.row && !isApart(control)))
    return 'It may be part of a larger form that has not been sent yet.'
  const hasApi = visit.traffic.responses.some(
    (one) => one.ok() && /fetch|xhr/.test(one.request().resourceType()) && !/\.\w+$/.test(one.url()),
  )
  const isPromised = outcome.wrote || hasApi || view.storage.reads > 0 || /save/i.test(form.button?.label ?? '')
  return isPromised ? undefined : 'The app does not seem to keep any data, which may be meant.'
}

/** Expects a double click to add one record. */
export async function saveTwice(walk: RecordedWalk, form: Form): Promise<void> {
  const before = captureBefore(walk)
  const list = walk.segments.findLast(({ from }) => from !== undefined && from !== walk.path)?.from ?? ''
  const mark = (await fillIn(walk, form, 'valid')).find((entry) => entry.field.value === '' && entry.mark)?.mark
  if (!mark || !(await send(walk, form, 'double-click'))) return
  if (rowsWith(walk, mark).length < 2) await walk.linger()
  if (rowsWith(walk, mark).length === 0 && walk.view.url !== before.view.url) await walk.do({ do: 'open', path: list })
  const [rows, times] = [rowsWith(walk, mark), timesShown(walk, mark)]
  if (!rows.some((row) => walk.view.doubled.includes(row)) || outcomeOf(walk, before).isRefused) return
  await walk.do({ do: 'see', assertion: { that: 'shows', text: mark } }, { isQuiet: true })
  const title = `A double click on ${nameOf(form)} at ${shownPath(walk.segments.at(-1)?.from ?? walk.path)} adds two items`
  const assertion = { that: 'count', text: mark, times: Math.ceil(times / 2) } as const
  await expect(walk, assertion, { title, name: `twice ${nameKey(form)}`, doubt: doubtOfTiming(walk, before) })
}

/** A plain form is sent twice only if the first answer takes longer than the gap between the clicks. */
function doubtOfTiming({ visit }: RecordedWalk, before: BeforeAction): string | undefined {
  const posted = visit.traffic.responses
    .slice(before.responses)
    .map((response) => response.request())
    .find((request) => isWrite(request) && request.isNavigationRequest())
  const isQuick = posted && posted.timing().responseStart - posted.timing().requestStart < 150
  return isQuick ? 'The server answers so quickly that only a slow machine or network shows it.' : undefined
}

/** Fills in a form, cancels it, and expects no record to have changed. */
export async function cancel(walk: RecordedWalk, form: Form): Promise<void> {
  const before = captureBefore(walk)
  const entries = await fillIn(walk, form, 'valid')
  if (!(await send(walk, form))) return
  await walk.linger()
  // What was sent to the store may show only once the page is drawn again.
  const isHidden = !entries.some((one) => isStored(one, walk, before.view)) && walk.lastingPath !== undefined
  if (isHidden && outcomeOf(walk, before).wrote) await walk.do({ do: 'reload' })
  const entry = entries.find((one) => isStored(one, walk, before.view))
  const isOpen = walk.view.controls.some(({ value }) => entry?.mark && value.includes(walk.visit.expand(entry.mark)))
  if (!entry?.mark) return
  const draftDoubt = /draft/i.test(walk.view.text) ? 'It may be kept as a draft.' : undefined
  const doubt = isOpen ? 'The form is still open, so this may be a preview.' : draftDoubt
  const label = { title: `${nameOf(form)} keeps what was typed`, name: `cancel ${nameKey(form)}`, doubt }
  await expect(walk, { that: 'hides', text: entry.mark }, label)
}
