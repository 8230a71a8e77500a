import type { Heading, ListItem, RootContent } from 'mdast'
import { findFrontMatter } from '../front-matter.js'
import { blocksIn } from '../outline.js'
import { bareWords, visible } from '../typed-text.js'
import { type Backlog, joinParts, needsIn, saysFinished, type Task } from './backlog.js'

/** A top-level block, with the headings that it stands under. */
interface Block {
  node: RootContent
  text: string
  under: Block[]
}

const specKit = "spec-kit's tasks"
const box = /^\[([ xX✓✔~/-]?)\](?![([:])\*?\s*/
const leadingId =
  /^(\*\*|\[)?(?:(?:task|step|story|ticket|issue) #?(\d+(?:\.\d+)*)|(T-?\d+[a-z]?|[A-Z]{2,}-\d+(?=[:\]*]| [-–—] )|\d+(?:\.\d+)+|#\d+|\d+(?=[.):])))(?:[.):]?(\*\*|\])[.):]?|[.):])?\s+(?:[-–—]\s+)?/i
const groupName =
  /^\P{L}*((phase|sprint|milestone|week|epic|release|version|v|p) ?\d|(phase|sprint|milestone|epic)( \w+)?:|(to[ -]?do|backlog|tasks|now|next|later|doing|in progress|open|bugs|features|chores|ideas|(high|medium|low)( priority)?)\P{L}*$)/iu
const asideName =
  /^\P{L}*(notes?|overview|introduction|background|context|summary|goals?|non-goals|out of scope|references|(table of )?contents|legend|open questions)\P{L}*$/iu
const detailName =
  /^\P{L}*(acceptance( criteria)?|done when|definition of done|steps to reproduce|description)\P{L}*$/iu

const order =
  /^\P{L}*(add|allow|build|change|create|delete|fix|handle|implement|let|make|migrate|move|refactor|remove|rename|replace|show|support|update|upgrade|use|validate|write) \S/iu

/** Reads a checklist, a list, or one heading a task. spec-kit's and OpenSpec's tasks.md are checklists with ids. */
export function readMarkdown(text: string): Backlog {
  const typed = text.split('\n')
  const skipped = findFrontMatter(typed)?.lastLine ?? 0
  const source = mendMarks(typed.map((line, index) => (index < skipped ? '' : line)))
  const blocks = blocksOf(source)
  const headings = blocks.filter(({ node }) => node.type === 'heading')
  const [first, ...others] = headings
  const isTitle = first && depthOf(first) === 1 && others.every((other) => depthOf(other) > 1)
  const title = isTitle ? nameOf(first) : undefined
  const sections = taskHeadings(isTitle ? others : headings)
  const { format, items } = listedItems(blocks, source)
  if (sections.length > 0 && (items.length === 0 || areTasks(sections, blocks, items, format))) {
    const hasIds = sections.every((section) => leadingId.test(wordsOf(nameOf(section))))
    const tasks = sections.map((section) => readSection(section, blocks, source, hasIds))
    const isRead = (heading: Block) =>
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

const notRead = (heading: Block) => `The heading "${nameOf(heading)}" is not read as a task.`

/** Makes Markdown of the marks that word processors and quick typing leave. Fenced code stays as it is. */
function mendMarks(lines: string[]): string {
  let fence: string | undefined
  const mended = lines.map((line) => {
    const mark = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1]
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark
    if (mark || fence) return line
    return line
      .replace(/^[^\p{L}]*/u, visible)
      .replace(/^(\s*)(?:[•◦▪]\s*|[–—]\s+)/, '$1- ')
      .replace(/^(\s*)(?:[-*+]\s*)?([☐☑☒])\ufe0f?\s*/, (_, indent, tick) => `${indent}- [${tick === '☐' ? ' ' : 'x'}] `)
      .replace(/^(\s*)([-*+]?)(?=\[[ xX]?\](?![([:]))/, (_, indent, bullet) => `${indent}${bullet || '-'} `)
      .replace(/^(\s*(?:[-*+]|\d+[.)])\s+\[[xX]\])\s/, '$1 ')
      .replace(/^(#{2,6}|\d+[.)])(?=\p{Lu})/u, '$1 ')
  })
  const indent = indentOf(mended)
  return mended.map((line) => line.slice(indent)).join('\n')
}

const indentOf = (lines: string[]) =>
  lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Number.POSITIVE_INFINITY)
const sliceOf = (source: string, { position }: RootContent) =>
  source.slice(position?.start.offset, position?.end.offset)
const depthOf = ({ node }: Block) => (node as Heading).depth
const nameOf = ({ text }: Block) => text.replace(/^#+\s*|\s+#+\s*$|\n[-=\s]+$/g, '').trim()
const isNamed = (pattern: RegExp) => (block: Block) => pattern.test(bareWords(nameOf(block)))
const isFinishedGroup = (heading: Block) => saysFinished(nameOf(heading))

function blocksOf(source: string): Block[] {
  let under: Block[] = []
  return blocksIn(source).children.map((node) => {
    if (node.type === 'heading') under = under.filter((heading) => depthOf(heading) < node.depth)
    const block = { node, text: sliceOf(source, node), under }
    if (node.type === 'heading') under = [...under, block]
    return block
  })
}

/** The outermost headings that are neither groups nor asides. Where some have ids, those that hold one are groups. */
function taskHeadings(headings: Block[]): Block[] {
  const holdsIds = (outer: Block) =>
    !leadingId.test(nameOf(outer)) &&
    headings.some(
      (inner) =>
        inner.under.includes(outer) && /^(task|step|[a-z]+-?\d)/i.test(leadingId.exec(nameOf(inner))?.[0] ?? ''),
    )
  const named = headings.filter(
    (heading) =>
      ![groupName, asideName, detailName].some((pattern) => isNamed(pattern)(heading)) &&
      !isFinishedGroup(heading) &&
      !holdsIds(heading) &&
      !heading.under.some(isNamed(asideName)),
  )
  return named.filter(({ under }) => !under.some((outer) => named.includes(outer)))
}

interface Item {
  text: string
  number?: string
  line?: number
  list: Block
}

/** The items of the checklists, or else of the numbered lists, or else of any lists. */
function listedItems(blocks: Block[], source: string): { format: string; items: Item[] } {
  const itemsOf = (node: ListItem, list: Block): Item[] => {
    const [mark = '', number] = /^(?:[-*+]|(\d+)[.)])[ \t]*/.exec(sliceOf(source, node)) ?? []
    const [head = '', ...rest] = sliceOf(source, node).slice(mark.length).split('\n')
    const indent = indentOf(rest)
    const text = [head, ...rest.map((line) => line.slice(indent))].join('\n')
    return text.replace(box, '').trim() ? [{ text, number, line: node.position?.start.line, list }] : []
  }
  const all = blocks.flatMap((list) =>
    list.node.type === 'list' ? list.node.children.flatMap((node) => itemsOf(node, list)) : [],
  )
  const plain = all.filter(({ list }) => !list.under.some(isNamed(asideName)))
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
function renumbered(items: Item[]): Item[] {
  const isLazy = items.every(({ number }) => number === '1')
  return isLazy ? items.map((item, index) => ({ ...item, number: String(index + 1) })) : items
}

/** Whether the headings are the tasks and the lists their details, rather than groups of listed tasks. */
function areTasks(sections: Block[], blocks: Block[], items: Item[], format: string): boolean {
  if (items.some(({ text }) => box.test(text) && leadingId.test(text.replace(box, '')))) return false
  if (
    sections.some((section) =>
      /^\W*(task|step|story|ticket|issue|[a-z]+-?\d)/i.test(leadingId.exec(nameOf(section))?.[0] ?? ''),
    )
  )
    return true
  const inside = blocks.filter(({ under }) => under.some((heading) => sections.includes(heading)))
  if (inside.some(({ text }) => text.split('\n').some((line) => detailName.test(bareWords(line))))) return true
  if (format !== 'a list' && !items.every(({ list }) => inside.includes(list))) return false
  // A group has items, and is seldom named with an order.
  const isBare = (section: Block) => !items.some(({ list }) => list.under.includes(section))
  const isTask = (section: Block) =>
    isNamed(order)(section) || (isBare(section) && inside.some(({ under }) => under.includes(section)))
  if (format === 'a list' && sections.filter(isTask).length * 2 > sections.length) return true
  const listing = sections.filter(
    (section) => inside.find(({ under }) => under.includes(section))?.node.type === 'list',
  )
  return listing.length * 2 <= sections.length && (sections.length > 1 || format === 'a list')
}

function readSection(heading: Block, blocks: Block[], source: string, hasIds: boolean): Task {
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
  { text, number, line, list }: Item,
  blocks: Block[],
  title: Block | undefined,
  hasIds: boolean,
): Task {
  const [head = '', ...rest] = text.split(/\n(?=\s*(?:\n|[-*+>] |\d+[.)] |[#|]|```|~~~))/)
  const task = readTask(head.replace(/\s*\n\s*/g, ' '), rest.join('\n'), hasIds)
  const groups = list.under.filter((heading) => heading !== title)
  const aims = blocks.filter(
    (block) =>
      groups.includes(block.under.at(-1) ?? block) && /^\*\*(goal|purpose|independent test)\b/i.test(block.text),
  )
  const names = groups.filter((group) => /\p{L}.*[:–—-] ./u.test(nameOf(group)) || !isNamed(groupName)(group))
  const place = names.length > 0 ? `This is one task of: ${names.map(nameOf).join(' > ')}` : undefined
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

const hasOpenBox = (text: string) => /^\s*[-*+] \[ ?\]/m.test(text)

const wordsOf = (head: string) =>
  head
    .replace(box, '')
    .trim()
    .replace(/^(~~|[✅✔✓]\ufe0f?\s*)/u, '')

/** Unless all tasks have ids, what looks like one may be a version or an amount, and stays in the request. */
function readTask(head: string, body: string, hasIds: boolean): Task {
  const unboxed = head.replace(box, '').trim()
  const isStruck = /^~~.*~~|^[✅✔✓]|[✅✔✓]\ufe0f?$|[[(](done|completed?)[\])]$|^\[done\]|^done:| [-–—] done$/iu.test(
    unboxed,
  )
  const words = wordsOf(head)
  const [prefix = '', opens, counted, named, closes] = leadingId.exec(words) ?? []
  const title = hasIds ? (opens && !closes ? opens : '') + words.slice(prefix.length) : words
  const request = joinParts(title, body)
  const tick = box.exec(head)?.[1]
  const isFinished =
    (tick === undefined ? isStruck : /[x✓✔-]/i.test(tick) || /^~~.*~~$/.test(unboxed)) && !hasOpenBox(body)
  return { id: counted ?? named, request, isFinished, needs: needsIn(request) }
}
