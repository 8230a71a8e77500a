import { type Expectation, type Observation, showLine, slotsOf } from '../../masks/index.js'
import { clip } from '../../support/index.js'
import { hiddenIn } from './validate.js'

/** One thing that a baseline does not compare exactly. */
export interface MaskSummary {
  /** A type such as `uuid`, or `given`. */
  type: string
  /** The part and the line, or the mask as it was typed. */
  where: string
  /** One value that it hid. */
  example: string
  count: number
}

/** The masks of a baseline. Those in lines that differ only by their numbers are listed once. */
export function listMasks(cases: Expectation[], observed: Observation[]): MaskSummary[] {
  const masks = new Map<string, MaskSummary>()
  const add = (key: string, mask: Omit<MaskSummary, 'count'>) => {
    const known = masks.get(key) ?? { ...mask, count: 0 }
    masks.set(key, { ...known, count: known.count + 1 })
  }
  for (const [part, lines] of cases.flatMap(({ parts }) => Object.entries(parts))) {
    for (const line of lines.filter((each) => typeof each !== 'string')) {
      const where = `${part}: ${clip(showLine(line), 120)}`
      for (const { mask: type, was } of slotsOf(line))
        add(type + where.replace(/\d+/g, ''), { type, where, example: clip(was, 80) })
    }
  }
  for (const { mask, text } of hiddenIn(observed)) add(mask, { type: 'given', where: mask, example: clip(text, 80) })
  return [...masks.values()]
}
