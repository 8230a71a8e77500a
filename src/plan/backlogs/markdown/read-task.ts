import { bareWords } from '../../markdown/typed-text.js'
import { type BacklogTask, joinParts, parseDependencies, saysFinished } from '../backlog.js'
import { isFinishedGroup, isNamed, type MarkdownBlock, nameOf } from './blocks.js'
import type { ListedTask } from './layout.js'
import { checkbox, groupName, leadingId } from './patterns.js'

export function readSection(
  heading: MarkdownBlock,
  blocks: MarkdownBlock[],
  source: string,
  hasIds: boolean,
): BacklogTask {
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

export function readItem(
  { text, number, line, list }: ListedTask,
  blocks: MarkdownBlock[],
  title: MarkdownBlock | undefined,
  hasIds: boolean,
): BacklogTask {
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

export const wordsOf = (head: string) =>
  head
    .replace(checkbox, '')
    .trim()
    .replace(/^(~~|[✅✔✓]\ufe0f?\s*)/u, '')

/** Unless all tasks have ids, what looks like one may be a version or an amount, and stays in the request. */
function readTask(head: string, body: string, hasIds: boolean): BacklogTask {
  const unboxed = head.replace(checkbox, '').trim()
  const isStruck = /^~~.*~~|^[✅✔✓]|[✅✔✓]\ufe0f?$|[[(](done|completed?)[\])]$|^\[done\]|^done:| [-–—] done$/iu.test(
    unboxed,
  )
  const words = wordsOf(head)
  const [prefix = '', opens, counted, named, closes] = leadingId.exec(words) ?? []
  const title = hasIds ? (opens && !closes ? opens : '') + words.slice(prefix.length) : words
  const request = joinParts(title, body)
  const tick = checkbox.exec(head)?.[1]
  const isFinished =
    (tick === undefined ? isStruck : /[x✓✔-]/i.test(tick) || /^~~.*~~$/.test(unboxed)) && !hasOpenBox(body)
  return { id: counted ?? named, request, isFinished, needs: parseDependencies(request) }
}
