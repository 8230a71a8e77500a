import { groupBy, someOf } from '../../../support/index.js'
import { type BacklogDocument, isFinishedGroup } from './document.js'
import { findWorkSections, type LevelName, type Levels, levelFormats } from './levels.js'
import { most, ordersWork, rulesName } from './names.js'
import { ancestorsOf, isBox, isWithin, type Part } from './tree.js'

/** Names what reads like work, and became context. Where the file numbers its tasks, only open boxes do. */
export function warnOfUnreadWork(document: BacklogDocument, levels: Levels, name: LevelName, tasks: Part[]): string[] {
  const { parts, isAside, isCriterion } = document
  const [chosen, holders] = [new Set(tasks), new Set(tasks.flatMap(ancestorsOf))]
  const unread = parts.filter(
    (part) =>
      !holders.has(part) && ![part, ...ancestorsOf(part)].some((each) => chosen.has(each) || isFinishedGroup(each)),
  )
  const isExplicit =
    ['tasks', 'phases', 'rows'].includes(name) ||
    findWorkSections(document).length > 0 ||
    tasks.every(({ id }) => id) ||
    (name === 'boxes' && most(tasks, (task) => isWithin(document.phases, task)))
  const readsAsWork = (items: Part[]) => {
    const [first] = items
    if (!first || isCriterion(first) || tasks[0]?.series === 't') return false
    if (items.some((item) => isBox(item) && item.tick === ' ')) return true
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
    ...warnOfTasksInCode(document, tasks),
  ]
}

/** A code block inside another ends it early, and then the next fence makes code of the tasks after it. */
function warnOfTasksInCode({ lines, parts }: BacklogDocument, tasks: Part[]): string[] {
  const numbers = new Set(tasks.filter(({ series }) => series === 'task').map(({ id }) => Number(id)))
  const starts = new Set(parts.map(({ line }) => line))
  return lines.flatMap((text, index) => {
    const number = Number(/^#+ Task (\d+):/.exec(text)?.[1] ?? -1)
    if (starts.has(index + 1) || numbers.has(number) || !numbers.has(number - 1)) return []
    return `Task ${number}, on line ${index + 1}, lies in a code block, and is no step. If it is one, look above it for a code block inside another, and give the outer one a longer fence.`
  })
}
