import type { Step } from '../chain.js'
import { splitItems } from '../markdown/code-spans.js'
import { bareWords, saysNone } from '../markdown/typed-text.js'
import type { LineReporter } from '../problems.js'
import type { StepIds } from './ids.js'
import { readReferences } from './references.js'

export type StepLinks = Pick<Step, 'buildsOn' | 'after'>

/** The steps that must run before this one, whether or not it needs them. */
export const predecessorsOf = ({ buildsOn, after = [] }: StepLinks) => [...buildsOn, ...after]

/** Names each step once, and has no `after` where that would be empty. */
export function stepLinks(buildsOn: string[], after: string[] = []): StepLinks {
  const onlyAfter = [...new Set(after)].filter((id) => !buildsOn.includes(id))
  return { buildsOn: [...new Set(buildsOn)], ...(onlyAfter.length > 0 && { after: onlyAfter }) }
}

export function writeLinks({ buildsOn, after = [] }: StepLinks): string {
  return [...buildsOn, ...(after.length > 0 ? [`after ${after.join(', ')}`] : [])].join(', ') || '-'
}

const afterWord = /(?<![^\s,&+])(?:runs? )?after(?: ?: ?| |(?=[#\d])|$)/i
const clauseEnd = /;|(?<![^\s,])(?:builds|depends) on\b:?/i
const remark = /(?<=[^\s,]) ?\(([^)]*\p{L}[^)]*)\)/gu

/** Reads the `Builds on` cell of step `own`. The word "after" holds up to the next `;`, line break or "builds on". */
export function readLinks(cell: string, own: string, ids: StepIds, report: LineReporter): StepLinks {
  const isId = (text: string) => ids.find(text) !== undefined
  const position = ids.all.indexOf(own)
  if (!bareWords(cell) && !cell.includes('*')) return stepLinks(ids.all.slice(Math.max(position - 1, 0), position))
  const read = (list: string) => {
    if (saysNone(list) && !isId(list)) return []
    const { steps, faults } = readReferences(list.replace(/^\\?\*$/, 'all'), own, ids)
    for (const fault of faults) report.error(`In "Builds on", ${fault}`)
    return steps
  }
  const namesOnlyIds = cell.split(',').every(isId)
  if (namesOnlyIds || !/after/i.test(cell)) return stepLinks(read(cell))

  // "1 (after 3)" gives an order, and "1 (after the review)" only a remark.
  const givesOrder = (words: string) => /^after\b/i.test(words) && readReferences(words, own, ids).faults.length === 0
  const clauses = splitItems(cell)
    .map((item) => bareWords(item).replace(/^\((.*)\)$/, '$1'))
    .map((item) => item.replace(remark, (_, words) => (givesOrder(words) ? `; ${words};` : '')))
    .flatMap((item) => item.split(clauseEnd))
    .map((clause) => clause.split(afterWord).map((list) => list.replace(/^[\s,]+|[\s,]+$/g, '')))
  const ordered = clauses.flatMap((lists) => lists.slice(1))
  if (ordered.includes('')) report.error('In "Builds on", "after" names no step. Write "after 2" or "after previous".')
  return stepLinks(
    clauses.flatMap(([needed = '']) => read(needed)),
    ordered.flatMap(read),
  )
}
