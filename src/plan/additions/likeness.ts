import { plainWordsOf, subjectWordsOf } from '../steps/request-parts.js'

export interface Wording {
  words: string[]
  subject: string[]
}

export const wordingOf = (text: string): Wording => ({ words: plainWordsOf(text), subject: subjectWordsOf(text) })

/** The share of what `text` is about that `other` names too, from 0 to 1. */
export function coverage(text: Wording, other: Wording): number {
  const shared = text.subject.filter((word) => other.subject.includes(word))
  return shared.length > 0 && !areVariants(text, other) ? shared.length / text.subject.length : 0
}

/** How a title starts if its work is other than building the thing that it names. */
const kindsOfWork = [
  /^(\S+ ){0,3}tests?\b/,
  /^(document|(\S+ ){0,2}(docs|documentation))\b/,
  /^(remove|delete|drop|disable|revert|undo|hide|deprecate|stop)\b/,
  /^(fix|repair|correct)\b/,
  /^(refactor|rename|move|extract|simplify)\b/,
]
const kindOfWork = ({ words }: Wording) => kindsOfWork.findIndex((pattern) => pattern.test(words.slice(0, 4).join(' ')))

/** "Add CSV export" and "Add JSON export" are two tickets, however alike, and so are "Add it" and "Remove it". */
export function areVariants(a: Wording, b: Wording): boolean {
  if (kindOfWork(a) !== kindOfWork(b)) return true
  const onlyIn = (one: Wording, other: Wording) => one.subject.filter((word) => !other.subject.includes(word))
  const hasNumber = (words: string[]) => words.some((word) => /\d/.test(word))
  if (hasNumber(onlyIn(a, b)) && hasNumber(onlyIn(b, a))) return true
  if (a.words[0] !== b.words[0]) return false
  const changed = a.words.filter((word, index) => word !== b.words[index])
  return a.words.length === b.words.length && changed.length === 1 && onlyIn(a, b).length + onlyIn(b, a).length > 0
}
