import { randomInt } from 'node:crypto'

// What the explorer types carries a mark: `zq`, four letters for the visit, and two for the field. With it a replay can
// tell its own data from what earlier visits left behind. The scripts in assets/qa know the same shape.

/** Stands for the visit's id in a replay. */
export const idSlot = '{{id}}'
export const passwordSlot = '{{password}}'

const letters = 'bcdfghjklmnprstvwx'
const anyMark = /zq[a-z]{6}/gi
export const anyOrigin = /https?:\/\/[^\s/]+/g

export function newId(): string {
  return `zq${Array.from({ length: 4 }, () => letters[randomInt(letters.length)]).join('')}`
}

export function markNumber(number: number): string {
  return `${idSlot}${letters[Math.floor(number / letters.length) % letters.length]}${letters[number % letters.length]}`
}

export function marksIn(text: string): string[] {
  return text.toLowerCase().match(anyMark) ?? []
}

/** An edit adds its mark after a hyphen, so that the record is not taken for one that the explorer made. */
export const withoutEdits = (text: string) => text.replace(/-zq[a-z]{6}/gi, '')

/** Who made a record: this visit, another one, or someone before QA began. */
export function ownerOf(text: string, id: string): 'own' | 'other' | 'user' {
  const marks = marksIn(withoutEdits(text))
  if (marks.length === 0) return 'user'
  return marks.every((mark) => mark.startsWith(id)) ? 'own' : 'other'
}

/** Text without what differs from one visit or record to the next. */
export function patternOf(text: string): string {
  return withoutEdits(text)
    .replace(anyOrigin, '')
    .replace(/\S*zq[a-z]{6}.*/gi, (rest) => (rest.includes('/') ? rest.replace(/zq[a-z]{6}[^/]*/gi, '#') : '#'))
    .replace(/\b(?=[a-f-]*\d)[\da-f-]{8,}\b|\d+/gi, '#')
}

/** The kind of page that a path leads to. */
export function pageOf(path: string): string {
  return patternOf(path.replace(/=[^&#]*/g, '=')).replace(/^\.\/$/, '')
}
