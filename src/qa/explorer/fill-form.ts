import type { Control } from '../browser/view.js'
import { idSlot } from '../marks.js'
import type { ElementTarget, ReplayStep } from '../replay/format.js'
import { findAgain, signatureOf } from './control-purpose.js'
import { type Filling, valueFor } from './field-values.js'
import type { RecordedWalk } from './walk.js'

export interface Form {
  /** The same for this form on any visit. */
  key: string
  fields: (Control & { isLeftover?: boolean })[]
  /** Absent when the form is sent with Enter. */
  button?: Control
  /** Whether sending it could destroy something that QA did not make. */
  isDry: boolean
}

/** What was put in one field. */
export interface FilledField {
  field: Control
  target: ElementTarget
  /** For a checkbox, `checked` or `unchecked`. */
  text: string
  mark?: string
}

export const typedKey = (field: Control, text: string) => `${signatureOf(field)} ${text}`

/** Fills in a form. `choice` picks among the options of selects and radio buttons. */
export async function fillIn(
  walk: RecordedWalk,
  { fields }: Form,
  filling: Filling,
  choice = 0,
): Promise<FilledField[]> {
  const entries: FilledField[] = []
  const first = fields.find(({ kind }) => kind === 'field')
  for (const [index, field] of fields.entries()) {
    const isOptional = !field.isRequired && field !== first
    const isLeftOut =
      filling === 'empty' ? field.kind !== 'field' || field.value === '' : filling === 'sparse' && isOptional
    if (isLeftOut && !field.isLeftover) continue
    const mark = walk.newMark(index)
    const value = field.kind === 'field' ? valueFor(field, filling, mark) : choose(field, fields, choice)
    const text = isLeftOut ? '' : value
    // Every target is taken first, since filling in one field can renumber the others.
    if (text !== undefined)
      entries.push({ field, text, target: await walk.targetOf(field), ...(text.includes(idSlot) && { mark }) })
  }
  for (const entry of entries) {
    const { field, target, text } = entry
    // An edit keeps the mark that the record has, which is another in each replay.
    const general = text.replaceAll(walk.visit.id, idSlot)
    const step: ReplayStep =
      field.kind === 'check'
        ? { do: 'click', target }
        : { do: field.kind === 'select' ? 'select' : 'fill', target, text: general }
    if (field.kind === 'field' && field.value === '' && text) walk.typed.add(typedKey(field, walk.visit.expand(text)))
    await walk.do(step, { isQuiet: entry !== entries.at(-1) })
  }
  return entries
}

function choose(field: Control, fields: Control[], choice: number): string | undefined {
  if (field.kind === 'select') {
    const others = field.options.filter((option) => option !== field.chosen)
    return others[choice % others.length]
  }
  const toggled = field.isChecked ? 'unchecked' : 'checked'
  if (field.type !== 'radio') return choice % 2 === 1 && !field.isRequired ? undefined : toggled
  const others = fields.filter(({ shape, isChecked }) => shape === field.shape && !isChecked)
  return others[choice % others.length] === field ? 'checked' : undefined
}

/** Sends a form that has been filled in. Says whether it could be sent. */
export async function send(walk: RecordedWalk, form: Form, how: 'click' | 'double-click' = 'click'): Promise<boolean> {
  const last = form.fields.findLast(({ kind }) => kind === 'field')
  const wanted = form.button ?? last
  const control =
    wanted &&
    (findAgain(wanted, walk.view) ??
      walk.view.controls.find(({ shape, row }) => wanted.row && row && shape === wanted.shape))
  if (!control || control.isDisabled) return false
  const target = await walk.targetOf(control)
  const dry = form.isDry || undefined
  await walk.do(form.button ? { do: how, target, dry } : { do: 'press', target, text: 'Enter', dry })
  return true
}
