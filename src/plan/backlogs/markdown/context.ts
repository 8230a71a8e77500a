import type { Nodes } from 'mdast'
import { isMap, isNode, parseDocument } from 'yaml'
import type { FrontMatter } from '../../markdown/front-matter.js'
import { parseBlocks } from '../../markdown/outline.js'
import { bareWords } from '../../markdown/typed-text.js'
import { subjectWordsOf } from '../../steps/request-parts.js'
import { type BacklogPassage, type BacklogTask, passagesOfFields } from '../backlog.js'
import { isFinishedGroup, isNamed, type MarkdownBlock, nameOf } from './blocks.js'
import { doneName, leadingId, rulesName } from './patterns.js'

/** A task, with its list or its heading. */
export interface PlacedTask {
  task: BacklogTask
  block: MarkdownBlock
}

const order = /^\P{L}*(add|allow|build|create|delete|fix|implement|let|remove|rename|show|support) /iu
const standingOrder = /\b(each|every|any|all|always|never|only|no|if|when|whenever|before|after|tests?|new)\b/i

/** "Add a note to an order" is work, and "Add a test for each change" is a rule. */
const ordersWork = (line: string) => order.test(bareWords(line)) && !standingOrder.test(line)

/** Whether most of a list's items read as tasks. */
export function listsWork({ text }: MarkdownBlock): boolean {
  const items = text.split('\n').filter((line) => /^([-*+]|\d+[.)]) /.test(line))
  return items.filter(ordersWork).length * 2 > items.length
}

/** A section "Notes" that says "Add a note to an order" is about the product's notes. */
export function markFeatures(blocks: MarkdownBlock[]): void {
  for (const heading of blocks.filter((block) => block.node.type === 'heading' && isNamed(rulesName)(block))) {
    const subject = subjectWordsOf(nameOf(heading)).at(-1) ?? ''
    const lines = blocks.filter(({ under }) => under.includes(heading)).flatMap(({ text }) => text.split('\n'))
    heading.isFeature = lines.some((line) => ordersWork(line) && subjectWordsOf(line).includes(subject))
  }
}

/** The blocks of sections such as "Rules", and the lists after such a label. One that has a checklist or tasks' headings, or holds the only lists or headings, groups tasks. */
export function findRules(blocks: MarkdownBlock[]): Set<MarkdownBlock> {
  const hasBox = ({ node, text }: MarkdownBlock) =>
    node.type === 'list' && /^\s*([-*+]|\d+[.)]) +\[[ xX]?\]/m.test(text)
  const hasTaskId = (block: MarkdownBlock) =>
    block.node.type === 'heading' && /^\W*\p{L}/u.test(leadingId.exec(nameOf(block))?.[0] ?? '')
  const isRules = (heading: MarkdownBlock) =>
    heading.node.type === 'heading' &&
    (heading !== blocks[0] || heading.node.depth > 1) &&
    isNamed(rulesName)(heading) &&
    !heading.isFeature &&
    !blocks.some((block) => block.under.includes(heading) && (hasBox(block) || hasTaskId(block)))
  // Under a task, it is that task's own. Beside the tasks, its boxes are ticked for each of them.
  const isDefinitionOfDone = (heading: MarkdownBlock) =>
    heading.node.type === 'heading' &&
    isNamed(doneName)(heading) &&
    heading.under.every((outer) => blocks.every((block) => block === outer || block.under.includes(outer)))
  const followsLabel = (list: MarkdownBlock, index: number) => {
    const label = blocks[index - 1]
    const isLabelled = list.node.type === 'list' && label?.node.type === 'paragraph' && isNamed(rulesName)(label)
    return isLabelled && !hasBox(list) && !listsWork(list)
  }
  const tops = new Set(
    blocks.filter((block, at) => isRules(block) || isDefinitionOfDone(block) || followsLabel(block, at)),
  )
  const rules = new Set(blocks.filter((block) => [block, ...block.under].some((each) => tops.has(each))))
  const mayBeTask = ({ node }: MarkdownBlock) => node.type === 'list' || (node.type === 'heading' && node.depth > 1)
  return blocks.some((block) => !rules.has(block) && mayBeTask(block)) ? rules : new Set()
}

export function readFrontMatterPassages(frontMatter: FrontMatter | undefined): BacklogPassage[] {
  const { contents } = parseDocument(frontMatter?.yaml ?? '', { logLevel: 'silent' })
  const fields = (isMap(contents) ? contents.items : []).map(({ key, value }): [string, unknown] => [
    String(key),
    isNode(value) ? value.toJSON() : undefined,
  ])
  return passagesOfFields(fields.filter(([name]) => /^(description|overview)$/.test(name) || rulesName.test(name)))
}

/**
 * The text around the tasks. A passage belongs to the tasks of the list that it introduces, or else to those under the nearest
 * heading that has any. `blocks` lacks those that the tasks' requests hold already.
 */
export function readPassages(blocks: MarkdownBlock[], placed: PlacedTask[]): BacklogPassage[] {
  const tasksAt = new Map<MarkdownBlock, BacklogTask[]>()
  for (const { task, block } of placed) {
    for (const holder of [block, ...block.under]) tasksAt.set(holder, [...(tasksAt.get(holder) ?? []), task])
  }
  const shownHeadings = new Set<MarkdownBlock>()
  return blocks.flatMap((block, index): BacklogPassage[] => {
    if (tasksAt.has(block) || ['heading', 'thematicBreak'].includes(block.node.type)) return []
    const line = block.node.position?.start.line
    const text = withoutComments(block.text)
    const next = blocks[index + 1]
    const holder =
      next?.node.type === 'list' && tasksAt.has(next) && isLeadIn(text)
        ? next
        : block.under.findLast((heading) => tasksAt.has(heading))
    const tasks = holder && tasksAt.get(holder)
    const subheadings = block.under.filter((heading) => !tasksAt.has(heading))
    if (!text || subheadings.some(isFinishedGroup)) return [{ text: '', line }]
    const headings = subheadings.filter((heading) => !shownHeadings.has(heading))
    for (const heading of headings) shownHeadings.add(heading)
    const titled = [...headings.map((heading) => withoutComments(heading.text)), text].join('\n\n')
    return [{ text: titled, line, tasks: tasks?.length === placed.length ? undefined : tasks }]
  })
}

/** Such as "Backend:" or "**Backend**". */
const isLeadIn = (text: string) => /^(.*:\**|\*\*[^*]+\*\*)$/.test(text)

/** What an author has hidden is not meant for the agent. A comment in code is only an example of one. */
function withoutComments(text: string): string {
  if (!text.includes('<!--')) return text.trim()
  const htmlIn = (node: Nodes): Nodes[] =>
    node.type === 'html' ? [node] : 'children' in node ? node.children.flatMap(htmlIn) : []
  let shown = text
  for (const { position } of htmlIn(parseBlocks(text)).reverse()) {
    const [start = 0, end = 0] = [position?.start.offset, position?.end.offset]
    shown = shown.slice(0, start) + shown.slice(start, end).replace(/<!--.*?(-->|$)/gs, '') + shown.slice(end)
  }
  return shown.replace(/[ \t]+$/gm, '').trim()
}
