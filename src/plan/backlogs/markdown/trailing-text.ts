import type { BacklogDocument } from './document.js'
import { most } from './names.js'
import { ancestorsOf, type Part } from './tree.js'

/**
 * The text that is not indented, and yet belongs to the item above it. That is all between two tasks of one list. After
 * a list's last task it is only code, since prose there may speak of them all, unless most tasks have such text.
 */
export function findTrailingTexts(tasks: Part[], document: BacklogDocument): Map<Part, Part[]> {
  const listed = new Set(tasks.flatMap((task) => [task, ...itemsAround(task)]))
  const labels = new Set([...listed].map(({ list }) => list?.label))
  const textOf = ({ line, lastLine }: Part) => document.lines.slice(line - 1, lastLine).join('\n')
  const isText = (part: Part) => part.kind === 'text' && !labels.has(part) && !/^\s*<!--/.test(textOf(part))
  const isDetail = (part: Part) => part.kind === 'item' && !listed.has(part) && part.tick === undefined
  const isCode = (part: Part) => /^(\s*(```|~~~)| {4})/.test(textOf(part))
  const startsGroup = (part: Part) => /^\*\*[^*:]+\*\*\s*$/.test(textOf(part))

  const found = tasks
    .filter(({ kind }) => kind === 'item')
    .map((task) => {
      const { item, following } = findFollowing(task)
      const gap = takeWhile(following, (part) => isText(part) || isDetail(part))
      const [last, next] = [gap.at(-1), following[gap.length]]
      const leadsOn = last && isText(last) && !isCode(last) && /:\**\s*$/.test(textOf(last))
      const isBetween = next && listed.has(next) && continuesList(item, next) && !leadsOn
      const isOwn = (part: Part) => !startsGroup(part) && document.isAside(part) === document.isAside(task)
      const sure = takeWhile(gap, isBetween ? isOwn : isCode)
      return { task, sure, texts: takeWhile(gap, isText) }
    })
  const followed = found.filter(({ texts }) => texts.length > 0).map(({ task }) => task)
  const isHabit =
    followed.some(({ parent }, index) => followed[index + 1]?.parent === parent) &&
    most(tasks, (task) => followed.includes(task))
  return new Map(found.map(({ task, sure, texts }) => [task, isHabit && texts.length > sure.length ? texts : sure]))
}

const itemsAround = (part: Part) => ancestorsOf(part).filter(({ kind }) => kind === 'item')

/** What follows a last subtask stands beside its parent. */
function findFollowing(item: Part): { item: Part; following: Part[] } {
  const { parent } = item
  const following = parent?.children.slice(parent.children.indexOf(item) + 1) ?? []
  return following.length === 0 && parent?.kind === 'item' ? findFollowing(parent) : { item, following }
}

/** A list that counts from the start again is another, but `1.` `1.` `1.` is one. */
const continuesList = (item: Part, next: Part) =>
  item.number && next.number ? Number(next.number) >= Number(item.number) : item.number === next.number

function takeWhile(parts: Part[], holds: (part: Part) => boolean): Part[] {
  const end = parts.findIndex((part) => !holds(part))
  return end < 0 ? parts : parts.slice(0, end)
}
