import type { Control } from '../browser/view.js'
import { marksIn, ownerOf, withoutEdits } from '../marks.js'
import { checkAssertion, textPattern } from '../replay/assertion.js'
import { quote } from '../replay/describe.js'
import type { ElementTarget, ReplayAssertion } from '../replay/format.js'
import { findAgain, isAgreement, isCancel, isRemoval, signatureOf } from './control-purpose.js'
import { type BeforeAction, captureBefore, expect, expectLasting, outcomeOf } from './expectations.js'
import type { RecordedWalk } from './walk.js'

const mostPresses = 8

/** Presses a button, and again while that goes on changing the page: counters and pagers break at their ends. */
export async function press(walk: RecordedWalk, button: Control): Promise<void> {
  const seen = new Set([walk.view.text])
  let control: Control | undefined = button
  while (control && !control.isDisabled && seen.size <= mostPresses) {
    const target = await walk.targetOf(control)
    const before = walk.view
    await walk.segment(button.isMenu, () => walk.do({ do: 'click', target, dismiss: true }))
    const { text, controls } = walk.view
    if (seen.has(text) || controls.length > before.controls.length + (seen.size === 1 ? 2 : 0)) return
    seen.add(text)
    control = findAgain(button, walk.view)
  }
}

/** Ticks a box. If it marks the walk's own record as done, that should survive a reload. */
export async function toggle(walk: RecordedWalk, box: Control, name: string): Promise<void> {
  const before = captureBefore(walk)
  const target = await walk.targetOf(box)
  await walk.do({ do: 'click', target })
  const after = findAgain(box, walk.view)
  const outcome = outcomeOf(walk, before)
  const isStatus = after?.isStruck !== box.isStruck || /\b(done|complete)/i.test(`${box.label} ${box.hints}`)
  const isOwnRow = ownerOf(box.row, walk.visit.id) === 'own'
  if (!after || after.isChecked === box.isChecked || !isOwnRow || outcome.isRefused || !isStatus) return
  const fact: ReplayAssertion = { that: 'state', target, is: after.isChecked ? 'checked' : 'unchecked' }
  await expectLasting(walk, before, [fact], { title: 'A ticked box is lost on reload', name })
}

/**
 * Presses a destructive control. If it asks first, the answer is Cancel, which must change nothing, and then Yes.
 * `isDry` keeps back every request that would change data.
 */
export async function destroy(walk: RecordedWalk, control: Control, name: string, isDry: boolean): Promise<void> {
  const { visit } = walk
  const before = captureBefore(walk)
  const record = visit.generalise(marksIn(withoutEdits(control.row)))[0]
  const target = await walk.targetOf(control)
  const named = record ?? target.within?.text
  const isThere = named !== undefined && textPattern(visit.expand(named)).test(walk.view.text)
  const dry = isDry || undefined
  await walk.do({ do: 'click', target, dismiss: true, dry })
  const cancel = newControls(walk, before).some(isAgreement) ? newControls(walk, before).find(isCancel) : undefined
  if (cancel || visit.dialogs.some(({ type }) => type === 'confirm')) {
    if (cancel) await walk.do({ do: 'click', target: await walk.targetOf(cancel) })
    await walk.linger()
    const title = `Cancelling ${quote(visit.generalise(control.label) || 'a deletion')} removes the item anyway`
    const isBack = walk.view.url === before.view.url
    if (isThere && isBack && !(await expect(walk, { that: 'shows', text: named }, { title, name: `cancel ${name}` })))
      return
    await walk.do({ do: 'click', target, dry })
    const yes = newControls(walk, before).findLast(isAgreement)
    if (yes) await walk.do({ do: 'click', target: await walk.targetOf(yes) })
  }
  if (record && isRemoval(control) && JSON.stringify(target).includes(record))
    await expectGone(walk, before, target, `gone ${name}`)
  else if (isDry && control.row) await emptyList(walk, control)
}

function newControls({ view }: RecordedWalk, before: BeforeAction): Control[] {
  const old = new Set(before.view.controls.map(signatureOf))
  return view.controls.filter((control) => !old.has(signatureOf(control)))
}

async function expectGone(walk: RecordedWalk, before: BeforeAction, target: ElementTarget, name: string) {
  await walk.linger()
  // A log may go on naming the record, so it is the record's own control that must stay away.
  const fact = { that: 'state', target, is: 'absent' } as const
  if ((await checkAssertion(walk.visit, fact)) !== undefined || outcomeOf(walk, before).isRefused) return
  const isUnsent = walk.view.controls.some(({ label, row }) => !row && /^(save|apply) (changes|all)/i.test(label))
  const doubt = isUnsent ? 'It may be part of a larger form that has not been sent yet.' : undefined
  await expectLasting(walk, before, [fact], { title: 'A deleted item is back after a reload', name, doubt })
}

/** Where deleting stays within the browser, goes on to the empty list, which has bugs of its own. */
async function emptyList(walk: RecordedWalk, control: Control): Promise<void> {
  for (let pressed = 0; pressed < mostPresses; pressed++) {
    const next = walk.view.controls.find((other) => signatureOf(other) === signatureOf(control))
    if (!next) return
    await walk.do({ do: 'click', target: await walk.targetOf(next) })
  }
}
