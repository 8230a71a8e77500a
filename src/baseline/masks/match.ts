import type { ExpectedLine, Slot } from '../format.js'
import type { TimeSpan } from '../observe/output.js'
import { accepts } from './slots.js'
import { reachOf } from './tokens.js'

/** How far a text follows a line: how many of its pieces, up to which character, and with which values. */
export function follow(pieces: (string | Slot)[], text: string, span: TimeSpan) {
  const values: [Slot, string][] = []
  let [count, at] = [0, 0]
  for (const piece of pieces) {
    const next = pieces[count + 1]
    const value = typeof piece === 'string' ? padded(piece, text, at, next) : valueAt(piece, text, at, next, span)
    if (value === undefined || !text.startsWith(value, at)) break
    if (typeof piece !== 'string') values.push([piece, value])
    at += value.length
    count++
  }
  return { count, at, values }
}

/** Before a number that is aligned to the right, there are as many spaces as keep its end where it was. */
function padded(piece: string, text: string, start: number, next: string | Slot | undefined): string {
  if (typeof next !== 'object' || !['number', 'duration'].includes(next.mask) || !piece.endsWith(' ')) return piece
  const stem = piece.trimEnd()
  const found = stem + (/^ +/.exec(text.slice(start + stem.length))?.[0] ?? ' ')
  const width = found.length + reachOf(next.mask, text, start + found.length)
  return width === piece.length + next.was.length ? found : piece
}

/** The value of each slot, if the text is that line. */
export function matchLine(line: ExpectedLine, text: string, span: TimeSpan): [Slot, string][] | undefined {
  if (typeof line === 'string') return line === text ? [] : undefined
  const { count, at, values } = follow(line, text, span)
  return count === line.length && at === text.length ? values : undefined
}

/** Of the values that fit, one after which the line goes on, and then the nearest in length to the recorded one. */
function valueAt(slot: Slot, text: string, start: number, next: string | Slot | undefined, span: TimeSpan) {
  const reach = reachOf(slot.mask, text, start)
  const goesOn = (end: number) =>
    next === undefined ? end === text.length : typeof next !== 'string' || text.startsWith(next, end)
  const distance = (length: number) => Math.abs(length - slot.was.length)
  const lengths = Array.from({ length: reach }, (_, index) => index + 1).filter((length) => goesOn(start + length))
  return [...lengths.sort((a, b) => distance(a) - distance(b)), reach]
    .map((length) => text.slice(start, start + length))
    .find((value) => accepts(slot, value, span))
}

/** Holds ids to the relations that they had: equal ones stay equal, and different ones different. */
export class IdRelations {
  readonly #values = new Map<number, string>()
  readonly #owners = new Map<string, number>()

  /** What is wrong with this value here, given those before it. */
  findConflict({ id, mask }: Slot, value: string): string | undefined {
    if (id === undefined) return undefined
    const [known = value, owner = id] = [this.#values.get(id), this.#owners.get(value)]
    if (known !== value) return `<${mask} ${id}> must be the same everywhere, but is ${known} and then ${value}`
    if (owner !== id) return `<${mask} ${id}> must differ from <${mask} ${owner}>, but both are ${value}`
    this.#values.set(id, value)
    // Short values can be equal by chance.
    if (mask !== 'number' && value.length >= 12) this.#owners.set(value, id)
    return undefined
  }
}
