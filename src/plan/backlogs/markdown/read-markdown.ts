import { findFrontMatter } from '../../markdown/front-matter.js'
import { bareWords } from '../../markdown/typed-text.js'
import type { ReadingOptions } from '../../read-as-begun.js'
import { contextLabels } from '../../steps/request-parts.js'
import { type Backlog, type BacklogTask, joinParts, parseDependencies, saysFinished } from '../backlog.js'
import {
  depthOf,
  isAside,
  isFinishedGroup,
  isNamed,
  type MarkdownBlock,
  nameOf,
  normaliseListMarks,
  readBlocks,
} from './blocks.js'
import {
  findRules,
  listsWork,
  markFeatures,
  type PlacedTask,
  readFrontMatterPassages,
  readPassages,
} from './context.js'
import { areTasks, type ListedTask, listedItems, renumbered, specKit, taskHeadings } from './layout.js'
import { checkbox, groupName, leadingId } from './patterns.js'

/** Reads a checklist, a list, or one heading a task. spec-kit's and OpenSpec's tasks.md are checklists with ids. */
export function readMarkdown(text: string, { isLiteral }: ReadingOptions = {}): Backlog {
  const typed = text.split('\n')
  const frontMatter = findFrontMatter(typed)
  const skipped = frontMatter?.lastLine ?? 0
  const source = normaliseListMarks(typed.map((line, index) => (index < skipped ? '' : line)))
  const allBlocks = readBlocks(source)
  if (!isLiteral) markFeatures(allBlocks)
  const rules = isLiteral ? new Set() : findRules(allBlocks)
  const blocks = allBlocks.filter((block) => !rules.has(block))
  const headings = blocks.filter(({ node }) => node.type === 'heading')
  const [first, ...others] = headings
  const isTitle = first && depthOf(first) === 1 && others.every((other) => depthOf(other) > 1)
  const title = isTitle ? nameOf(first) : undefined
  const belowTitle = isTitle ? others : headings
  const sections = taskHeadings(belowTitle)
  const passagesOf = (placed: PlacedTask[], isInRequest: (block: MarkdownBlock) => boolean) => [
    ...readFrontMatterPassages(frontMatter),
    ...readPassages(
      allBlocks.filter((block) => !isInRequest(block)),
      placed,
    ),
  ]
  const { format, items } = listedItems(blocks, source)
  if (sections.length > 0 && (items.length === 0 || areTasks(sections, blocks, { format, items }))) {
    const hasIds = sections.every((section) => leadingId.test(wordsOf(nameOf(section))))
    const placed = sections.map((block) => ({ block, task: readSection(block, allBlocks, source, hasIds) }))
    const tasks = placed.map(({ task }) => task)
    const passages = passagesOf(placed, ({ under }) => under.some((heading) => sections.includes(heading)))
    const isRead = (heading: MarkdownBlock) =>
      sections.some((task) => task === heading || task.under.includes(heading) || heading.under.includes(task))
    const unread = belowTitle.filter((heading) => !isRead(heading) && !isFinishedGroup(heading))
    return { format: 'one heading a task', title, isOrdered: true, tasks, passages, warnings: unread.map(notRead) }
  }
  const hasIds = items.every((item) => leadingId.test(wordsOf(item.text)))
  const groupsOf = ({ list }: ListedTask) => list.under.filter((heading) => !isTitle || heading !== first)
  const placed = renumbered(items).map((item) => ({
    block: item.list,
    task: readItem(item, blocks, groupsOf(item), hasIds),
  }))
  const tasks = placed.map(({ task }) => task)
  const groups = [...new Set(items.flatMap(groupsOf))]
  const passages = passagesOf(placed, (block) => isAimOf(groups, block))
  const standsAboveTasks = ({ node }: MarkdownBlock) =>
    node.type === 'list' && !node.ordered && (node.position?.start.line ?? 0) < (items[0]?.line ?? 0)
  const isMeantAsContext = (list: MarkdownBlock) =>
    rules.has(list) || standsAboveTasks(list) || list.under.some(isAside)
  const unread = allBlocks.filter(
    (block) =>
      block.node.type === 'list' &&
      !items.some(({ list }) => list === block) &&
      !block.under.some(isFinishedGroup) &&
      (!isMeantAsContext(block) || (listsWork(block) && (rules.has(block) || !block.under.some(isAside)))),
  )
  const lines = unread.map(({ node }) => node.position?.start.line).join(', ')
  const warnings = [
    ...(lines
      ? [
          `The file is read as ${format}, so the lists on these lines are only context, and as tasks are left out: ${lines}.`,
        ]
      : []),
    ...sections
      .filter((section) => ![...unread, ...items.map(({ list }) => list)].some(({ under }) => under.includes(section)))
      .map(notRead),
  ]
  return { format, title, isOrdered: true, tasks, passages, warnings: format === specKit ? [] : warnings }
}

const notRead = (heading: MarkdownBlock) => `The heading "${nameOf(heading)}" is not read as a task.`

const isAimOf = (groups: MarkdownBlock[], block: MarkdownBlock) =>
  /^\*\*(goal|purpose|independent test)\b/i.test(block.text) && groups.includes(block.under.at(-1) ?? block)

function readSection(heading: MarkdownBlock, blocks: MarkdownBlock[], source: string, hasIds: boolean): BacklogTask {
  const inside = blocks.filter(({ under }) => under.includes(heading))
  const last = inside.findLast(({ node }) => node.type !== 'thematicBreak') ?? heading
  const body = source.slice(heading.node.position?.end.offset, last.node.position?.end.offset)
  const task = readTask(nameOf(heading), body, hasIds)
  const status = body
    .split('\n')
    .map((line) => /^(?:- )?status ?: ?(.+)/i.exec(bareWords(line))?.[1])
    .find(Boolean)
  const isTicked = /^\s*[-*+] \[x\]/im.test(body) && !hasOpenBox(body)
  const isFinished =
    task.isFinished || heading.under.some(isFinishedGroup) || (status ? saysFinished(status) : isTicked)
  return { ...task, isFinished, line: heading.node.position?.start.line }
}

function readItem(
  { text, number, line, list }: ListedTask,
  blocks: MarkdownBlock[],
  groups: MarkdownBlock[],
  hasIds: boolean,
): BacklogTask {
  const [head = '', ...rest] = text.split(/\n(?=\s*(?:\n|[-*+>] |\d+[.)] |[#|]|```|~~~))/)
  const task = readTask(head.replace(/\s*\n\s*/g, ' '), rest.join('\n'), hasIds)
  const aims = blocks.filter((block) => isAimOf(groups, block))
  const names = groups.filter((group) => /\p{L}.*[:–—-] ./u.test(nameOf(group)) || !isNamed(groupName)(group))
  const place = names.length > 0 ? contextLabels.place + names.map(nameOf).join(' > ') : undefined
  const isParallel = /^\[P\]/.test(task.request)
  return {
    ...task,
    id: hasIds ? task.id : (number ?? task.id),
    request: joinParts(task.request.replace(/^(\[(P|US\d+)\]\s*)+/, ''), place, ...aims.map((aim) => aim.text)),
    isFinished: task.isFinished || (groups.some(isFinishedGroup) && !text.startsWith('[ ]')),
    parallel: isParallel ? String(list.node.position?.start.line) : undefined,
    line,
  }
}

const doneMark = /^~~.*~~|^[✅✔✓]|[✅✔✓]\ufe0f?$|[[(](done|completed?)[\])]$|^\[done\]|^done:| [-–—] done$/iu
const hasOpenBox = (text: string) => /^\s*[-*+] \[ ?\]/m.test(text)

const wordsOf = (head: string) =>
  head
    .replace(checkbox, '')
    .trim()
    .replace(/^(~~|[✅✔✓]\ufe0f?\s*)/u, '')

/** Unless all tasks have ids, what looks like one may be a version or an amount, and stays in the request. */
function readTask(head: string, body: string, hasIds: boolean): BacklogTask {
  const unboxed = head.replace(checkbox, '').trim()
  const isStruck = doneMark.test(unboxed)
  const words = wordsOf(head)
  const [prefix = '', opens, counted, named, closes] = leadingId.exec(words) ?? []
  const title = hasIds ? (opens && !closes ? opens : '') + words.slice(prefix.length) : words
  const request = joinParts(title, body)
  const tick = checkbox.exec(head)?.[1]
  const isFinished =
    (tick === undefined ? isStruck : /[x✓✔-]/i.test(tick) || /^~~.*~~$/.test(unboxed)) && !hasOpenBox(body)
  return { id: counted ?? named, request, isFinished, needs: parseDependencies(request) }
}
