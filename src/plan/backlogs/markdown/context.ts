import type { Nodes } from 'mdast'
import { parseBlocks } from '../../markdown/outline.js'
import type { BacklogPassage, BacklogTask, LeftOutPart } from '../backlog.js'
import { type BacklogDocument, isFinishedGroup } from './document.js'
import { groupName } from './names.js'
import type { ReadTasks } from './tasks.js'
import { ancestorsOf, bodyOf, type Part } from './tree.js'

export interface SortedText {
  passages: BacklogPassage[]
  leftOut: LeftOutPart[]
}

/**
 * Sorts all that is in no task's request. A passage belongs to the tasks of the list that it leads into, or else to those
 * under the nearest heading or parent that has any.
 */
export function sortOtherText(document: BacklogDocument, { tasks, quoted, omitted }: ReadTasks): SortedText {
  const { lines, root, title } = document
  const tasksAt = new Map<Part, BacklogTask[]>()
  for (const [part, task] of tasks) {
    const holders = [...ancestorsOf(part), ...(part.list?.label ? [part.list.label] : [])]
    for (const holder of holders) tasksAt.get(holder)?.push(task) ?? tasksAt.set(holder, [task])
  }
  const passages: BacklogPassage[] = []
  const leftOut = omitted.map(
    ({ line, lastLine, title }): LeftOutPart => ({ lines: [line, lastLine], reason: 'optional', title }),
  )
  const leave = (first: number, last: number, reason: string) => void leftOut.push({ lines: [first, last], reason })
  const slice = (first: number, last: number) => lines.slice(first - 1, last).join('\n')
  const isQuoted = (part: Part) => quoted.has(part) && (part.kind === 'text' || !tasksAt.has(part))
  /** Headings that wait for the first text under them. */
  let headings: Part[] = []

  const addPassage = (typed: string, line: number, lastLine: number, holder: Part) => {
    const text = withoutComments(typed)
    if (text !== typed.trim()) leave(line, lastLine, 'hidden')
    if (!text) return
    const own = tasksAt.get(holder)
    const shown = headings.map((heading) => withoutComments(slice(heading.line, heading.headEnd)))
    const isShared = holder.kind !== 'item' && own?.length === tasks.size
    passages.push({
      text: [...shown, text].join('\n\n'),
      line: headings[0]?.line ?? line,
      lastLine,
      tasks: isShared ? undefined : own,
    })
    headings = []
  }

  const visitGroup = (group: Part) => {
    const isOver = tasksAt.get(group)?.every(({ isFinished }) => isFinished)
    if (group !== root && group !== title && !quoted.has(group))
      leave(group.line, group.headEnd, isOver ? 'about finished tasks' : 'layout')
    if (group.kind === 'section') return visitChildren(group, group)
    const subtasks = group.children.filter((part) => tasks.has(part) || (part.kind === 'item' && tasksAt.has(part)))
    addPassage(
      bodyOf(group, lines, [...subtasks, ...group.children.filter(isQuoted)]),
      group.headEnd + 1,
      group.lastLine,
      group,
    )
    for (const part of subtasks) if (!tasks.has(part)) visitGroup(part)
  }

  const visitProse = (section: Part, holder: Part) => {
    if (isFinishedGroup(section)) return leave(section.line, section.lastLine, 'about finished tasks')
    headings.push(section)
    visitChildren(section, holder)
    if (headings.at(-1) !== section) return
    headings.pop()
    if (groupName.test(section.name) || document.isAside(section)) leave(section.line, section.headEnd, 'layout')
    else addPassage(slice(section.line, section.headEnd), section.line, section.headEnd, holder)
  }

  const visitChildren = ({ children }: Part, holder: Part) => {
    const isLoose = (part?: Part) => part && !tasks.has(part) && !tasksAt.has(part) && !isEmpty(part)
    let first: number | undefined
    for (const [index, part] of children.entries()) {
      const next = children[index + 1]
      // A table's header goes with its first row.
      const start =
        part.row && children[index - 1]?.list?.line !== part.row.headerLine ? part.row.headerLine : part.line
      if (tasks.has(part) && start < part.line) leave(start, part.line - 1, 'layout')
      if (tasks.has(part) || isQuoted(part)) continue
      if (isEmpty(part)) leave(part.line, part.line, 'layout')
      else if (part.kind === 'text')
        addPassage(slice(part.line, part.lastLine), part.line, part.lastLine, tasksAt.has(part) ? part : holder)
      else if (tasksAt.has(part)) visitGroup(part)
      else if (part.kind === 'section') visitProse(part, holder)
      else {
        // A list stays one passage.
        first ??= start
        if (isLoose(next) && next?.list?.line === part.list?.line) continue
        addPassage(slice(first, part.lastLine), first, part.lastLine, holder)
        first = undefined
      }
    }
  }

  visitGroup(root)
  return { passages, leftOut }
}

const isEmpty = ({ kind, words, line, lastLine }: Part) =>
  kind === 'rule' || (kind === 'item' && !words && line === lastLine)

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
