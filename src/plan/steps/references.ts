import type { Replaces } from '../chain.js'
import { decodeLink, readLink } from '../checks/written-path.js'
import { type MaskedText, maskCode, splitAtCommas, splitItems } from '../markdown/code-spans.js'
import { bareWords, saysNone, withoutEmphasis, withoutInvisible } from '../markdown/typed-text.js'
import type { LineReporter } from '../problems.js'
import type { StepIds } from './ids.js'

const rangeMark = / ?(?:-+|\.{2,3}|~) ?| (?:to|through|thru) /gi

/** Reads a list of ids and ranges that was written in the row of step `own`. A part that names no step is a fault. */
export function readReferences(text: string, own: string, ids: StepIds): { steps: string[]; faults: string[] } {
  const whole = bareWords(splitItems(text).join(','))
  const parts =
    ids.find(whole) === undefined
      ? whole.replace(/(?<=[^\s,]) ?\([^)]*\p{L}[^)]*\)/gu, '').split(/[,;&+]|\band\b(?!-)/i)
      : [whole]
  const steps: string[] = []
  const faults: string[] = []
  for (const part of parts.map((typed) => typed.trim()).filter(Boolean)) {
    const named = readPart(part, own, ids) ?? readSpaced(part, own, ids)
    if (named) steps.push(...named)
    else faults.push(describeFault(part, ids))
  }
  return { steps: [...new Set(steps)], faults }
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

const onlyNumbers = /^(?=.*\d)(?:steps?|and|to|through|[-\d#&+;.() ])+$/i

/** `earlier` holds the ids of the steps that run before step `own`. */
export function readReplaces(
  cell: string,
  own: string,
  earlier: string[],
  ids: StepIds,
  report: LineReporter,
): Replaces {
  const masked = maskCode(withoutInvisible(cell))
  const steps = new Set<string>()
  const patterns = new Set<string>()
  for (const item of splitItems(withoutEmphasis(masked.text)).flatMap(splitAtCommas)) {
    const source = masked.source(item)
    if (saysNone(source)) continue
    const references = readReferences(source, own, ids)
    const namesSteps = references.faults.length === 0 && !/\*|^\W*$/.test(withoutEmphasis(source))
    if (!namesSteps && !onlyNumbers.test(bareWords(source))) {
      patterns.add(patternOf(withoutEmphasis(item), masked))
      continue
    }
    for (const fault of references.faults) report.error(`In "Replaces", ${fault}`)
    for (const id of references.steps) {
      if (earlier.includes(id)) steps.add(id)
      else report.error(`Step ${own} cannot replace step ${id}, which does not run before it. Name an earlier step.`)
    }
  }
  return { steps: [...steps], patterns: [...patterns] }
}

function patternOf(item: string, masked: MaskedText): string {
  const link = readLink(item)
  const typed =
    masked.code(item) ?? (link ? decodeLink(link.target) : masked.source(item).replace(/\\([_*[\]])/g, '$1'))
  return respellPattern(typed)
}

/** Only a leading path is respelt: a test's title may hold any character. */
export function respellPattern(typed: string): string {
  return typed.trim().replace(/^[^\s:]+/, (path) => path.replaceAll('\\', '/').replace(/^\.\//, ''))
}
