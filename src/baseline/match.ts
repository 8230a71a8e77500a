import type { Line, Slot } from './baseline.js'
import type { Span } from './reading.js'
import { accepts } from './slots.js'
import { reachOf } from './tokens.js'

/** The value of each slot, if the text is that line. */
export function matchLine(line: Line, text: string, span: Span): [Slot, string][] | undefined {
  if (typeof line === 'string') return line === text ? [] : undefined
  const values: [Slot, string][] = []
  let at = 0
  for (const [index, piece] of line.entries()) {
    const value = typeof piece === 'string' ? piece : valueAt(piece, text, at, line[index + 1], span)
    if (value === undefined || !text.startsWith(value, at)) return undefined
    if (typeof piece !== 'string') values.push([piece, value])
    at += value.length
  }
  return at === text.length ? values : undefined
}

/** Of the values that let the line go on, the one nearest in length to the recorded one. */
function valueAt(slot: Slot, text: string, start: number, next: string | Slot | undefined, span: Span) {
  const goesOn = (end: number) =>
    next === undefined ? end === text.length : typeof next !== 'string' || text.startsWith(next, end)
  const distance = (length: number) => Math.abs(length - slot.was.length)
  return Array.from({ length: reachOf(slot.mask, text, start) }, (_, index) => index + 1)
    .filter((length) => goesOn(start + length))
    .sort((a, b) => distance(a) - distance(b))
    .map((length) => text.slice(start, start + length))
    .find((value) => accepts(slot, value, span))
}

/** Holds ids to the relations that they had: equal ones stay equal, and different ones different. */
export class Ids {
  readonly #values = new Map<number, string>()
  readonly #owners = new Map<string, number>()

  /** What is wrong with this value here, given those before it. */
  objection({ id, mask }: Slot, value: string): string | undefined {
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
