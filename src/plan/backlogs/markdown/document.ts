import { groupBy } from '../../../support/index.js'
import { saysFinished } from '../backlog.js'
import { isPhaseSeries } from './marks.js'
import { asideName, criteriaName, excludedName, most, namesFeature, ordersWork, rulesName } from './names.js'
import { ancestorsOf, buildTree, descendantsOf, outermost, type Part } from './tree.js'

/** A backlog's tree, with what its headings and labels say about the parts under them. */
export interface BacklogDocument {
  lines: string[]
  root: Part
  /** The only top heading, if it comes first. */
  title?: Part
  /** Every part but the title. */
  parts: Part[]
  /** The sections that are numbered like "Phase 2". */
  phases: Part[]
  /** Whether its tasks cite requirements as Kiro's do. */
  isKiro: boolean
  /** Whether it is, or stands under, a heading or a label such as "Context" or "Rules". */
  isAside(part: Part): boolean
  /** The same for "Acceptance criteria" and the like. */
  isCriterion(part: Part): boolean
}

export function readDocument(lines: string[]): BacklogDocument {
  const root = buildTree(lines)
  const all = descendantsOf(root)
  const [first, ...others] = all.filter(({ kind }) => kind === 'section')
  const title = first?.depth === 1 && others.every(({ depth }) => depth !== 1) ? first : undefined
  const parts = all.filter((part) => part !== title)
  const listsAfter = groupBy(parts, ({ list }) => list?.label)
  const named = (isSection: (part: Part) => boolean, isLabel: (part: Part) => boolean) => {
    const heads = new Set(
      parts.filter((part) => (part.kind === 'section' ? isSection(part) : listsAfter.has(part) && isLabel(part))),
    )
    const isHead = (part: Part) => heads.has(part.list?.label ?? part)
    // "Task 1" is work wherever it stands.
    const decides = (part: Part) => isHead(part) || (part.kind === 'section' && part.series === 'task')
    return (part: Part) => isHead([...ancestorsOf(part), part].findLast(decides) ?? part)
  }
  const saysCriteria = ({ name }: Part) => criteriaName.test(name)
  const isCriterion = named(saysCriteria, saysCriteria)
  const isContext = named(
    (part) =>
      excludedName.test(part.name) || (rulesName.test(part.name) ? !namesFeature(part) : asideName.test(part.name)),
    (part) => rulesName.test(part.name) && !most(listsAfter.get(part) ?? [], ({ name }) => ordersWork(name)),
  )
  const isAside = (part: Part) => isContext(part) || isCriterion(part)
  const numbered = parts.filter((part) => part.kind === 'section' && isPhaseSeries(part.series) && !isCriterion(part))
  const outside = numbered.filter((part) => !isAside(part))
  const series = [...groupBy(outside.length > 0 ? outside : numbered, ({ series }) => series).values()].map(outermost)
  const phases = series.toSorted((a, b) => b.length - a.length)[0] ?? []
  const isKiro = parts.some(({ kind, words }) => kind === 'item' && /^[_*]Requirements:/.test(words))
  return { lines, root, title, parts, phases, isKiro, isAside, isCriterion }
}

/** Such as "Done", or "Phase 1 ✅". */
export const isFinishedGroup = ({ kind, name, saysDone }: Part) =>
  kind === 'section' && (saysDone || saysFinished(name))
