import { emptyValue, hasType, type MaskType, maskTypes, reachOf } from '../../masks/index.js'

/** Finds the masks in an outcome, with the type as its group. */
export const maskPattern = new RegExp(`<(${maskTypes.join('|')})>`, 'g')

/** The types that say little about a value. */
export const looseTypes: MaskType[] = ['number', 'hex', 'id', 'token']

const noValue = /^(error|failed|failure|unknown|invalid|missing|todo|Infinity)$/i

/** Whether a mask of this type stands for this value. */
export function isValueOf(type: MaskType, value: string): boolean {
  // Whoever writes `<id>` cannot know which kind the code will choose.
  if (type === 'id' && (/^\d+$/.test(value) || hasType(value, 'uuid'))) return true
  if (!hasType(value, type)) return false
  if (type !== 'hex' && type !== 'id' && type !== 'token') return true
  return value.length >= 4 && /[a-z\d]/i.test(value) && !emptyValue.test(value) && !noValue.test(value)
}

// No one would write these as an answer, so only a mask matches them.
const samples: Record<MaskType, string> = {
  timestamp: '1971-02-03T04:05:06Z',
  date: '1971-02-03',
  uuid: '5d0c7a93-61be-4f28-a7c4-e93b08d1f652',
  'temporary path': '/tmp/q7x2k9',
  duration: '7.3091ms',
  number: '730915864',
  hex: '5d0c7a9361be',
  id: 'q7x2k9w4',
  token: 'Q7x-2K9w4',
  spaces: ' ',
}

/** A masked outcome as some run could have given it. */
export function withSampleValues(outcome: string): string {
  return outcome.replace(maskPattern, (_, type: MaskType) => samples[type])
}

/** Whether `text` is `template` with a value of the right type in place of each mask. */
export function fitsTemplate(template: string, text: string): boolean {
  const pieces = template.split(maskPattern)
  // All the places in the text that the pieces so far can reach.
  let ends = [0]
  for (const [index, piece] of pieces.entries()) {
    const before = pieces[index - 1] ?? ''
    const next = ends.flatMap((start) => {
      if (index % 2 === 0) return text.startsWith(piece, start) ? [start + piece.length] : []
      const type = piece as MaskType
      const isItself = text.startsWith(`<${type}>`, start) && mayBePrinted(type, before, template)
      return isItself ? [start + type.length + 2] : endsOfValue(type, text, start)
    })
    ends = [...new Set(next)]
  }
  return ends.includes(text.length)
}

/** Help texts and routes have placeholders of their own, as in `show <id>`. Elsewhere, printing the mask gives no value. */
function mayBePrinted(type: MaskType, before: string, template: string): boolean {
  if (/usage/i.test(template) || before.endsWith('/')) return true
  return type !== 'uuid' && type !== 'timestamp' && /[\w\]>] +$|--[\w-]+=$/.test(before)
}

const longestValue = 4000

function endsOfValue(type: MaskType, text: string, start: number): number[] {
  const reach = Math.min(reachOf(type === 'id' ? 'token' : type, text, start), longestValue)
  const ends = Array.from({ length: reach }, (_, index) => start + index + 1)
  // A value does not stop in the middle of a word, or masks side by side would match any word at all.
  const splitsWord = (end: number) => /^(\d\d|[a-z]{2})$/i.test(text.slice(end - 1, end + 1))
  return ends.filter((end) => !splitsWord(end) && isValueOf(type, text.slice(start, end)))
}
