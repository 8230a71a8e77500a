import type { ListItem } from 'mdast'
import { bareWords } from '../../markdown/typed-text.js'
import { indentOf, isAside, isFinishedGroup, isNamed, type MarkdownBlock, nameOf, sliceOf } from './blocks.js'
import { checkbox, detailName, groupName, imperative, leadingId } from './patterns.js'

export const specKit = "spec-kit's tasks"

const typedIdOf = (heading: MarkdownBlock) => leadingId.exec(nameOf(heading))?.[0] ?? ''

/** The outermost headings that are neither groups nor asides. Where some have ids, those that hold one are groups. */
export function taskHeadings(headings: MarkdownBlock[]): MarkdownBlock[] {
  const holdsIds = (outer: MarkdownBlock) =>
    !leadingId.test(nameOf(outer)) &&
    headings.some((inner) => inner.under.includes(outer) && /^(task|step|[a-z]+-?\d)/i.test(typedIdOf(inner)))
  const named = headings.filter(
    (heading) =>
      ![groupName, detailName].some((pattern) => isNamed(pattern)(heading)) &&
      !isFinishedGroup(heading) &&
      !holdsIds(heading) &&
      ![heading, ...heading.under].some(isAside),
  )
  return named.filter(({ under }) => !under.some((outer) => named.includes(outer)))
}

export interface ListedTask {
  text: string
  number?: string
  line?: number
  list: MarkdownBlock
}

type TaskList = { format: string; items: ListedTask[] }

/** The items of the checklists, or else of the numbered lists, or else of any lists. */
export function listedItems(blocks: MarkdownBlock[], source: string): TaskList {
  const itemsOf = (node: ListItem, list: MarkdownBlock): ListedTask[] => {
    const [mark = '', number] = /^(?:[-*+]|(\d+)[.)])[ \t]*/.exec(sliceOf(source, node)) ?? []
    const [head = '', ...rest] = sliceOf(source, node).slice(mark.length).split('\n')
    const indent = indentOf(rest)
    const text = [head, ...rest.map((line) => line.slice(indent))].join('\n')
    return text.replace(checkbox, '').trim() ? [{ text, number, line: node.position?.start.line, list }] : []
  }
  const all = blocks.flatMap((list) =>
    list.node.type === 'list' ? list.node.children.flatMap((node) => itemsOf(node, list)) : [],
  )
  const plain = all.filter(({ list }) => !list.under.some(isAside))
  const checklists = new Set(
    all.filter(({ text }) => /^(\s*[-*+] +)?\[[ xX]?\](?![([:])/m.test(text)).map(({ list }) => list),
  )
  const numbered = plain.filter(({ number }) => number)
  const boxed = all.filter(
    ({ list }) => checklists.has(list) && !list.under.some(isNamed(/^(non-goals|out of scope|legend)$/i)),
  )
  // Beside tasks with ids, a checklist without any is a review's or a phase's own.
  const withIds = new Set(boxed.filter(({ text }) => /^\[.?\]\s*\**T\d+/.test(text)).map(({ list }) => list))
  if (withIds.size > 0) return { format: specKit, items: boxed.filter(({ list }) => withIds.has(list)) }
  if (boxed.length > 0) return { format: 'a checklist', items: boxed }
  return numbered.length > 0 ? { format: 'a numbered list', items: numbered } : { format: 'a list', items: plain }
}

/** Markdown counts a list that is typed `1.` `1.` `1.`, and people refer to what they see. */
export function renumbered(items: ListedTask[]): ListedTask[] {
  const isLazy = items.every(({ number }) => number === '1')
  return isLazy ? items.map((item, index) => ({ ...item, number: String(index + 1) })) : items
}

/** Whether the headings are the tasks and the lists their details, rather than groups of listed tasks. */
export function areTasks(sections: MarkdownBlock[], blocks: MarkdownBlock[], { format, items }: TaskList): boolean {
  if (items.some(({ text }) => checkbox.test(text) && leadingId.test(text.replace(checkbox, '')))) return false
  if (sections.some((section) => /^\W*(task|step|story|ticket|issue|[a-z]+-?\d)/i.test(typedIdOf(section)))) return true
  const inside = blocks.filter(({ under }) => under.some((heading) => sections.includes(heading)))
  if (inside.some(({ text }) => text.split('\n').some((line) => detailName.test(bareWords(line))))) return true
  if (format !== 'a list' && !items.every(({ list }) => inside.includes(list))) return false
  // A group has items, and its name seldom starts with an imperative.
  const isBare = (section: MarkdownBlock) => !items.some(({ list }) => list.under.includes(section))
  const isTask = (section: MarkdownBlock) =>
    isNamed(imperative)(section) || (isBare(section) && inside.some(({ under }) => under.includes(section)))
  if (format === 'a list' && sections.filter(isTask).length * 2 > sections.length) return true
  const startsWithList = (section: MarkdownBlock) =>
    inside.find(({ under }) => under.includes(section))?.node.type === 'list'
  return sections.filter(startsWithList).length * 2 <= sections.length && (sections.length > 1 || format === 'a list')
}
