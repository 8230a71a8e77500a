import type { Control } from '../browser/view.js'
import { idSlot, withoutEdits } from '../marks.js'
import type { ElementTarget, ReplayStep } from '../replay/format.js'
import { findAgain, isSearch, signatureOf } from './control-purpose.js'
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
export async function fillIn(walk: RecordedWalk, form: Form, filling: Filling, choice = 0): Promise<FilledField[]> {
  const { fields } = form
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

/** The ways of filling in a form. `sparse` leaves out what is optional, and `familiar` searches for what exists. */
export const fillings = ['valid', 'empty', 'sparse', 'odd', 'long', 'zero', 'negative', 'familiar'] as const
export type Filling = (typeof fillings)[number]

const byType: Record<string, string> = {
  date: '2031-05-14',
  'datetime-local': '2031-05-14T10:30',
  month: '2031-05',
  week: '2031-W20',
  time: '10:30',
  color: '#336699',
  tel: '2025550143',
  password: 'Tr1al-passphrase!',
}

const byWords: [RegExp, string][] = [
  [/card.?n|cc-number/i, '4242424242424242'],
  [/cvc|cvv|cc-csc/i, '123'],
  [/expir|cc-exp/i, '12/31'],
  [/\bzip|post(al)?.?code/i, '12345'],
  [/phone|mobile/i, '2025550143'],
  [/\bdate\b|yyyy/i, '2031-05-14'],
  [/\byear\b/i, '2031'],
]
const commonCodes = ['12345', '1234', '123456', 'ABC123', 'ABC-123', 'AB']
const numeric =
  /numeric|decimal|amount|price|cost|quantity|\bqty|\bage\b|\bcount\b|number of|total|weight|height|hours|percent|\brate\b|\bbill\b/i

const wordsOf = ({ label, hints, placeholder }: Control) => `${label} ${hints} ${placeholder}`
const isText = ({ type }: Control) => /^(text|search|textarea)$/.test(type)
export const isNumber = (field: Control) =>
  /number|range/.test(field.type) ||
  (field.type === 'text' && (numeric.test(wordsOf(field)) || /^[\d.]+$/.test(field.value)))

/** What to put in a field. Nothing means that it is left as it is. */
function valueFor(field: Control, filling: Filling, mark: string): string | undefined {
  const isNew = field.value === ''
  if (filling === 'empty') return /range|color/.test(field.type) ? undefined : ''
  if (filling === 'familiar' && isSearch(field)) return 'e'
  if (filling === 'zero' && isNumber(field)) return field.type === 'range' ? field.min || '0' : '0'
  if (filling === 'negative' && isNumber(field)) return field.type === 'range' ? field.max || '100' : '-1'
  // Records that were there before are only ever added to, so that they can still be recognised.
  if (filling === 'odd' && isText(field) && (isNew || isNumber(field))) return `${mark} O'Né "ü" <b> & 50% (\\ 日本 🙂`
  if (filling === 'long' && isText(field) && isNew && !isNumber(field))
    return `${mark} ${'many more words '.repeat(20)}`.trim()
  return isNew ? newValue(field, mark) : editedValue(field, mark)
}

function editedValue(field: Control, mark: string): string | undefined {
  if (isNumber(field)) return numberFor(field, Number(field.value) + Number(field.type !== 'range'))
  const isFree =
    isText(field) &&
    !field.pattern &&
    /\p{L}{2}/u.test(field.value) &&
    !/@|:\/\/|user|login/i.test(`${field.value} ${wordsOf(field)}`)
  return isFree ? `${withoutEdits(field.value)}-${mark}` : undefined
}

function newValue(field: Control, mark: string): string {
  const { type, min, max } = field
  if (type === 'email' || (type === 'text' && /e-?mail/i.test(wordsOf(field)))) return `${mark}@example.test`
  if (type === 'url' || (type === 'text' && /\b(url|website)\b/i.test(wordsOf(field))))
    return `https://example.test/${mark}`
  if (type === 'date' && /birth|dob/i.test(wordsOf(field))) return '1990-05-14'
  const typed = byType[type]
  if (typed && max && typed > max) return max
  if (typed) return min && typed < min ? min : typed
  const worded = type === 'textarea' ? undefined : byWords.find(([words]) => words.test(wordsOf(field)))?.[1]
  if (isNumber(field) && !worded) return numberFor(field, /\bage\b/i.test(wordsOf(field)) ? 30 : 2)
  const text = type === 'textarea' ? `${mark} is a note of a few words` : mark
  const padded = text + ' and so on'.repeat(Math.ceil(Math.max(0, Number(field.minlength) - 8) / 10))
  const tries = [worded, padded, field.placeholder.replace(/^e\.g\.,? /, ''), ...commonCodes]
  return tries.find((value) => value && fits(value, field.pattern)) ?? padded
}

function numberFor({ min, max }: Control, wanted: number): string {
  return String(Math.min(Math.max(wanted || 1, min ? Number(min) : -Infinity), max ? Number(max) : Infinity))
}

function fits(value: string, pattern: string): boolean {
  try {
    return !pattern || new RegExp(`^(?:${pattern})$`, 'v').test(value.replace(idSlot, 'zqbcdf'))
  } catch {
    return true
  }
}
