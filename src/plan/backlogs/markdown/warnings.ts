import { groupBy, someOf } from '../../../support/index.js'
import { type BacklogDocument, isFinishedGroup } from './document.js'
import { findWorkSections, type LevelName, type Levels, levelFormats } from './levels.js'
import { most, ordersWork, rulesName, standingCriteriaName } from './names.js'
import type { ReadTasks } from './tasks.js'
import { ancestorsOf, descendantsOf, isBox, isWithin, type Part } from './tree.js'

/** Names what reads like work, and became context. Where the file numbers its tasks, only open boxes do. */
export function warnOfUnreadWork(
  document: BacklogDocument,
  levels: Levels,
  name: LevelName,
  read: ReadTasks,
): string[] {
  const tasks = [...read.tasks.keys()]
  const { parts, isAside, isCriterion } = document
  const [chosen, holders] = [new Set(tasks), new Set(tasks.flatMap(ancestorsOf))]
  const unread = parts.filter(
    (part) =>
      !holders.has(part) &&
      !read.quoted.has(part) &&
      ![part, ...ancestorsOf(part)].some((each) => chosen.has(each) || isFinishedGroup(each)),
  )
  const isExplicit =
    ['tasks', 'phases', 'rows'].includes(name) ||
    findWorkSections(document).length > 0 ||
    tasks.every(({ id }) => id) ||
    (name === 'boxes' && most(tasks, (task) => isWithin(document.phases, task)))
  const readsAsWork = (items: Part[]) => {
    const [first] = items
    if (!first || isCriterion(first) || tasks[0]?.series === 't') return false
    if (items.some(hasOpenBox)) return true
    if (isExplicit) return false
    const isIntroduction = !first.number && first.line < (tasks[0]?.line ?? 0)
    return most(items, (item) => ordersWork(item.name)) || !(isAside(first) || isIntroduction)
  }
  const items = unread.filter(({ kind, parent, words }) => kind === 'item' && parent?.kind === 'section' && words)
  const lists = [...groupBy(items, ({ list }) => list).values()].filter(readsAsWork).flatMap(([first]) => first ?? [])
  const isPassedOver = (part: Part) =>
    part.kind === 'section' &&
    !lists.some((item) => ancestorsOf(item).includes(part)) &&
    (name === 'headings'
      ? holders.has(part.parent ?? part) && !rulesName.test(part.name)
      : levels.headings.includes(part))
  const headings = isExplicit ? [] : unread.filter(isPassedOver)
  const lines = someOf(
    lists.map(({ line }) => String(line)),
    20,
  )
  const ofLists = `The file is read as ${levelFormats[name]}, so the lists on these lines are only context, and as tasks are left out: ${lines}.`
  const names = someOf(
    headings.map(({ words }) => `"${words}"`),
    8,
  )
  const ofHeadings =
    headings.length > 1 ? `The headings ${names} are not read as tasks.` : `The heading ${names} is not read as a task.`
  return [
    ...(lists.length > 0 ? [ofLists] : []),
    ...(headings.length > 0 ? [ofHeadings] : []),
    ...warnOfOpenCriteria(items.filter((item) => isCriterion(item) && hasOpenBox(item))),
    ...warnOfTasksInCode(document, tasks),
  ]
}

const hasOpenBox = (item: Part) => [item, ...descendantsOf(item)].some((part) => isBox(part) && part.tick === ' ')

/** A box under "Verification" may be work, such as a test to write, and no step asks for it. */
function warnOfOpenCriteria(items: Part[]): string[] {
  const heads = [...new Set(items.flatMap(({ list, parent }) => list?.label ?? parent ?? []))]
  const places = heads
    .filter((head) => ![head, ...ancestorsOf(head)].some(({ name }) => standingCriteriaName.test(name)))
    .map(({ name, line }) => `"${name.replace(/:$/, '')}" (line ${line})`)
  if (places.length === 0) return []
  return [
    `The open boxes under ${someOf(places, 8)} are read as criteria, and are no steps. If one is work of its own, make it a task like the others.`,
  ]
}

/** A code block that is never closed makes code of the tasks after it. */
function warnOfTasksInCode({ lines, parts }: BacklogDocument, tasks: Part[]): string[] {
  const numbers = new Set(tasks.filter(({ series }) => series === 'task').map(({ id }) => Number(id)))
  const starts = new Set(parts.map(({ line }) => line))
  return lines.flatMap((text, index) => {
    const number = Number(/^#+ Task (\d+):/.exec(text)?.[1] ?? -1)
    if (starts.has(index + 1) || numbers.has(number) || !numbers.has(number - 1)) return []
    return `Task ${number}, on line ${index + 1}, lies in a code block, and is no step. If it is one, look above it for a code block that is not closed.`
  })
}
