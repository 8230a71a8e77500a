import type { Nodes } from 'mdast'
import { isMap, isNode, parseDocument } from 'yaml'
import type { FrontMatter } from '../../markdown/front-matter.js'
import { parseBlocks } from '../../markdown/outline.js'
import { type BacklogPassage, type BacklogTask, passagesOfFields } from '../backlog.js'
import { isFinishedGroup, isNamed, type MarkdownBlock, nameOf } from './blocks.js'
import { leadingId, rulesName } from './patterns.js'

/** A task, with its list or its heading. */
export interface PlacedTask {
  task: BacklogTask
  block: MarkdownBlock
}

/** The blocks of sections such as "Rules". One that has a checklist or tasks' headings, or holds the only lists or headings, groups tasks. */
export function findRules(blocks: MarkdownBlock[]): Set<MarkdownBlock> {
  const hasBox = ({ node, text }: MarkdownBlock) =>
    node.type === 'list' && /^\s*([-*+]|\d+[.)]) +\[[ xX]?\]/m.test(text)
  const hasTaskId = (block: MarkdownBlock) =>
    block.node.type === 'heading' && /^\W*\p{L}/u.test(leadingId.exec(nameOf(block))?.[0] ?? '')
  const isRules = (heading: MarkdownBlock) =>
    heading.node.type === 'heading' &&
    (heading !== blocks[0] || heading.node.depth > 1) &&
    isNamed(rulesName)(heading) &&
    !blocks.some((block) => block.under.includes(heading) && (hasBox(block) || hasTaskId(block)))
  const headings = new Set(blocks.filter(isRules))
  const rules = new Set(blocks.filter((block) => [block, ...block.under].some((each) => headings.has(each))))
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
