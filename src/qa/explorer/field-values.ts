import type { Control } from '../browser/view.js'
import { idSlot, withoutEdits } from '../marks.js'
import { isSearch } from './control-purpose.js'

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
export function valueFor(field: Control, filling: Filling, mark: string): string | undefined {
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
