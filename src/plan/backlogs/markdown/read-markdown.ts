import { findFrontMatter } from '../../markdown/front-matter.js'
import type { Backlog } from '../backlog.js'
import {
  depthOf,
  isFinishedGroup,
  isNamed,
  type MarkdownBlock,
  nameOf,
  normaliseListMarks,
  readBlocks,
} from './blocks.js'
import { areTasks, listedItems, renumbered, specKit, taskHeadings } from './layout.js'
import { asideName, leadingId } from './patterns.js'
import { readItem, readSection, wordsOf } from './read-task.js'

/** Reads a checklist, a list, or one heading a task. spec-kit's and OpenSpec's tasks.md are checklists with ids. */
export function readMarkdown(text: string): Backlog {
  const typed = text.split('\n')
  const skipped = findFrontMatter(typed)?.lastLine ?? 0
  const source = normaliseListMarks(typed.map((line, index) => (index < skipped ? '' : line)))
  const blocks = readBlocks(source)
  const headings = blocks.filter(({ node }) => node.type === 'heading')
  const [first, ...others] = headings
  const isTitle = first && depthOf(first) === 1 && others.every((other) => depthOf(other) > 1)
  const title = isTitle ? nameOf(first) : undefined
  const sections = taskHeadings(isTitle ? others : headings)
  const { format, items } = listedItems(blocks, source)
  if (sections.length > 0 && (items.length === 0 || areTasks(sections, blocks, items, format))) {
    const hasIds = sections.every((section) => leadingId.test(wordsOf(nameOf(section))))
    const tasks = sections.map((section) => readSection(section, blocks, source, hasIds))
    const isRead = (heading: MarkdownBlock) =>
      sections.some(
        (section) => section === heading || section.under.includes(heading) || heading.under.includes(section),
      )
    const unread = (isTitle ? others : headings).filter((heading) => !isRead(heading) && !isFinishedGroup(heading))
    return { format: 'one heading a task', title, isOrdered: true, tasks, warnings: unread.map(notRead) }
  }
  const hasIds = items.every((item) => leadingId.test(wordsOf(item.text)))
  const tasks = renumbered(items).map((item) => readItem(item, blocks, isTitle ? first : undefined, hasIds))
  const unread = blocks.filter(
    (block) =>
      block.node.type === 'list' &&
      !items.some(({ list }) => list === block) &&
      !block.under.some((heading) => isNamed(asideName)(heading) || isFinishedGroup(heading)),
  )
  const lines = unread.map(({ node }) => node.position?.start.line).join(', ')
  const warnings = [
    ...(lines ? [`The file is read as ${format}, so the lists on these lines are left out: ${lines}.`] : []),
    ...sections
      .filter((section) => ![...unread, ...items.map(({ list }) => list)].some(({ under }) => under.includes(section)))
      .map(notRead),
  ]
  return { format, title, isOrdered: true, tasks, warnings: format === specKit ? [] : warnings }
}

const notRead = (heading: MarkdownBlock) => `The heading "${nameOf(heading)}" is not read as a task.`
