import { splitItems } from '../markdown/code-spans.js'
import { bareWords } from '../markdown/typed-text.js'
import type { StepIds } from './ids.js'

export interface StepReferences {
  steps: string[]
  /** One message for each part that names no step. */
  faults: string[]
}

const rangeMark = / ?(?:-+|\.{2,3}|~) ?| (?:to|through|thru) /gi

/** Reads a list of ids and ranges that was written in the row of step `own`. */
export function readReferences(text: string, own: string, ids: StepIds): StepReferences {
  const whole = bareWords(splitItems(text).join(','))
  const parts =
    ids.find(whole) === undefined
      ? whole.replace(/(?<=[^\s,]) ?\([^)]*\p{L}[^)]*\)/gu, '').split(/[,;&+]|\band\b(?!-)/i)
      : [whole]
  const found: StepReferences = { steps: [], faults: [] }
  for (const part of parts.map((typed) => typed.trim()).filter(Boolean)) {
    const steps = readPart(part, own, ids) ?? readSpaced(part, own, ids)
    if (steps) found.steps.push(...steps)
    else found.faults.push(describeFault(part, ids))
  }
  return { ...found, steps: [...new Set(found.steps)] }
}

function readPart(part: string, own: string, ids: StepIds): string[] | undefined {
  const id = ids.find(part)
  if (id !== undefined) return [id]
  const above = ids.all.slice(0, ids.all.indexOf(own))
  if (/^(all|everything)( of)?( the)?( (above|previous|earlier|prior|before))?( steps)?\.?$/i.test(part)) return above
  if (/^(the )?(previous|prev|prior|above|last|\^|↑)( (step|one|row))?\.?$/i.test(part)) return above.slice(-1)
  const ends = rangeEnds(part, ids)
  return ends && between(ends[0], ends[1], ids.all)
}

/** `1 2` and `1/2`. */
function readSpaced(part: string, own: string, ids: StepIds): string[] | undefined {
  const words = part.replace(/\b(steps?|after) /gi, '').split(/[ /]+/)
  const lists = words.map((word) => readPart(word, own, ids))
  return lists.every((list) => list !== undefined) ? lists.flat() : undefined
}

function rangeEnds(part: string, ids: StepIds): [string, string] | undefined {
  for (const { 0: mark, index } of part.matchAll(rangeMark)) {
    const first = ids.find(part.slice(0, index))
    const last = ids.find(part.slice(index + mark.length))
    if (first !== undefined && last !== undefined) return [first, last]
  }
  return undefined
}

/** Numbers are in a range by their value, other ids by their row. */
function between(first: string, last: string, all: string[]): string[] | undefined {
  const rows = all.slice(all.indexOf(first), all.indexOf(last) + 1)
  const isNumber = (id: string) => /^\d+$/.test(id)
  if (!isNumber(first) || !isNumber(last)) return rows.length > 0 ? rows : undefined
  if (Number(first) > Number(last)) return undefined
  return all.filter((id) =>
    isNumber(id) ? Number(first) <= Number(id) && Number(id) <= Number(last) : rows.includes(id),
  )
}

function describeFault(part: string, ids: StepIds): string {
  const ends = rangeEnds(part, ids)
  if (ends) return `the range "${part}" runs backwards. Write ${ends[1]}-${ends[0]}.`
  return `"${part}" names an unknown step. ${ids.hint(part)}`
}
