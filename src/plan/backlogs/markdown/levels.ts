import { groupBy } from '../../../support/index.js'
import { type BacklogDocument, isFinishedGroup } from './document.js'
import { isPhaseSeries } from './marks.js'
import { asideName, excludedName, groupName, sureImperative, workName } from './names.js'
import { unfold } from './subtasks.js'
import { ancestorsOf, descendantsOf, isBox, isWithin, outermost, type Part } from './tree.js'

/** The levels at which a file may list its work, and how each is described. */
export const levelFormats = {
  boxes: 'a checklist',
  parents: 'a checklist, with subtasks inside their parents',
  rows: 'a table of tickets',
  tasks: 'one numbered heading a task',
  headings: 'one heading a task',
  phases: 'one phase a task',
  numbers: 'a numbered list',
  bullets: 'a list',
  whole: 'one task',
}
export type LevelName = keyof typeof levelFormats
export type Levels = Record<LevelName, Part[]>

/** For each level, the parts that would be the tasks. None of them holds another of its level. */
export function findLevels(document: BacklogDocument): Levels {
  const { parts, phases, title, isAside } = document
  const items = parts.filter(({ kind, parent, words }) => kind === 'item' && parent?.kind === 'section' && words)
  const plain = preferWithin(
    findWorkSections(document),
    items.filter((item) => !isAside(item)),
  )
  const parents = findBoxes(document, items)
  const boxes = parents.flatMap(unfold)
  const levels = {
    boxes,
    parents: boxes.some((box) => box.parent?.kind === 'item') ? parents : [],
    rows: parts.filter(({ row }) => row?.title),
    tasks: findTaskHeadings(document).flatMap(unfold),
    headings: findHeadings(document),
    phases,
    numbers: plain.filter(({ number }) => number),
    bullets: plain,
    whole: title ? [title] : [],
  }
  const { whole, ...listed } = levels
  if (Object.values(listed).some((level) => level.length > 0)) return levels
  // A design with no other list of work numbers it under "Approach".
  const stages = parts.filter(
    ({ kind, id, parent }) => kind === 'section' && id && /approach\W*$/i.test(parent?.name ?? ''),
  )
  if (stages.length > 1) return { ...levels, headings: stages }
  // With no work elsewhere, a title with a description or criteria is one task, and any other list holds the tasks.
  const isDescribed = title?.children.some((part) => document.isCriterion(part))
  const isListed = (item: Part) =>
    !ancestorsOf(item).some(({ name }) => asideName.test(name) || excludedName.test(name))
  return isDescribed ? levels : { ...levels, whole: [], bullets: items.filter(isListed) }
}

/** The top sections that say that they list the work. Sections such as "Bugs" count only beside one of those. */
export function findWorkSections({ root, title, phases }: BacklogDocument): Part[] {
  const top = (title ?? root).children.filter(({ kind }) => kind === 'section')
  if (!top.some(({ name }) => workName.test(name))) return []
  return [...top.filter((part) => workName.test(part.name) || isGroup(part)), ...phases]
}

const isGroup = (part: Part) =>
  groupName.test(part.name) ||
  isPhaseSeries(part.series) ||
  (isFinishedGroup(part) && !part.saysDone) ||
  /^(done|completed?)$/i.test(part.name)

function preferWithin(sections: Part[], parts: Part[]): Part[] {
  const within = parts.filter((part) => isWithin(sections, part))
  return within.length > 0 ? within : parts
}

/** The outer items of every list that has a box. */
function findBoxes({ isCriterion }: BacklogDocument, items: Part[]): Part[] {
  const listsWith = (holds: (item: Part) => boolean) => new Set(items.filter(holds).map(({ list }) => list))
  const hasBox = (item: Part) => [item, ...descendantsOf(item)].some(isBox)
  const isExcluded = (item: Part) => ancestorsOf(item).some(({ name }) => excludedName.test(name))
  // Beside spec-kit's tasks, a checklist without ids is a review's or a phase's own.
  const ofSpecKit = listsWith((item) => isBox(item) && item.series === 't')
  const others = listsWith((item) => hasBox(item) && (!isCriterion(item) || /^\d+\./.test(item.id ?? '')))
  return items.filter((item) => (ofSpecKit.size > 0 ? ofSpecKit : others).has(item.list) && !isExcluded(item))
}

/** Headings such as "Task 3" or "US-003". Beside those, "Step 1" is a part of something else. */
function findTaskHeadings(document: BacklogDocument): Part[] {
  const { parts, phases, isCriterion } = document
  const all = parts.filter((part) => part.kind === 'section' && part.series && !isGroup(part) && !isCriterion(part))
  const outside = all.filter((part) => !document.isAside(part))
  const likeliest = preferWithin([...findWorkSections(document), ...phases], outside.length > 0 ? outside : all)
  const series = new Set(outermost(likeliest).map(({ series }) => series))
  if (series.size > 1) series.delete('step')
  // Examples and guides count steps too.
  const counted = series.has('step') ? likeliest : all
  return withSiblingOrders(outermost(counted.filter((part) => series.has(part.series))))
}

/** The outermost headings that are neither groups nor asides. Where several are numbered, the others are explanation. */
function findHeadings(document: BacklogDocument): Part[] {
  const { parts, phases, isAside } = document
  const named = parts.filter(
    (part) => part.kind === 'section' && part.name && !isGroup(part) && !workName.test(part.name) && !isAside(part),
  )
  const all = outermost(preferWithin([...findWorkSections(document), ...phases], named))
  // Any word may count them, as in "Etapa 2: …".
  const counters = groupBy(all, ({ id, name }) => (id ? '' : /^\P{L}*(\p{L}+) \d+(?=[:.]| - )/u.exec(name)?.[1]))
  counters.delete(undefined)
  const [numbered = []] = [...counters.values()].sort((a, b) => b.length - a.length)
  return numbered.length > 1 ? withSiblingOrders(numbered) : all
}

/** "Fix totals" is a task beside "Task 1" and "Task 2", though it has no number. */
function withSiblingOrders(headings: Part[]): Part[] {
  const siblings = [...new Set(headings.map(({ parent }) => parent))].flatMap((parent) => parent?.children ?? [])
  const orders = siblings.filter(({ kind, name }) => kind === 'section' && sureImperative.test(name))
  const apart = orders.filter((order) => !headings.some((heading) => isWithin([order], heading)))
  return outermost([...new Set([...headings, ...apart])]).sort((a, b) => a.line - b.line)
}
