import { bareWords } from '../../markdown/typed-text.js'
import { contextLabels } from '../../steps/request-parts.js'
import { type BacklogTask, isFinishedStatus, joinParts, parseDependencies } from '../backlog.js'
import { type BacklogDocument, isFinishedGroup } from './document.js'
import { isPhaseSeries } from './marks.js'
import { groupName } from './names.js'
import { withUndividedHeadings } from './subtasks.js'
import { findTrailingTexts } from './trailing-text.js'
import { ancestorsOf, bodyOf, descendantsOf, isBox, outermost, type Part } from './tree.js'

export interface ReadTasks {
  tasks: Map<Part, BacklogTask>
  /** The other parts that an open task's request holds. Of a group, that is only its head. */
  quoted: Set<Part>
  /** The optional tasks, and the optional boxes that were taken out of open ones. */
  omitted: Part[]
}

/** One task for each part of a level, with all that is beneath it. */
export function readTasks(document: BacklogDocument, level: Part[]): ReadTasks {
  const parts = withUndividedHeadings(document, withUndividedPhases(document, level))
  // Unless all tasks have ids, what looks like one may be a version or an amount, and stays in the request.
  const hasIds = parts.every(({ id }) => id)
  // Markdown counts a list that is typed `1.` `1.` `1.`, and people refer to what they see.
  const isLazy = parts.every(({ number }) => number === '1')
  const trailing = findTrailingTexts(parts, document)
  const textOf = ({ line, lastLine }: Part) => document.lines.slice(line - 1, lastLine).join('\n')
  const read: ReadTasks = { tasks: new Map(), quoted: new Set(), omitted: [] }
  for (const [index, part] of parts.entries()) {
    const optional = outermost(descendantsOf(part).filter((inner) => isBox(inner) && inner.isOptional))
    const after = trailing.get(part) ?? []
    const { lastLine } = after.at(-1) ?? part
    const trailingText = after.slice(0, 1).map((first) => textOf({ ...first, lastLine }))
    const body = bodyOf(part, document.lines, optional)
    const head = hasIds && !isPhaseSeries(part.series) ? part.title : part.words
    const own = part.row?.task.request ?? [joinParts(head, body), ...trailingText].join('\n\n')
    const groups = ancestorsOf(part).filter((outer) => outer.parent && outer !== document.title)
    const named = groups.filter((group) => namesPlace(group, part))
    const aims =
      part.kind === 'item' ? groups.flatMap(({ children }) => children.filter((each) => isAim(each, document))) : []
    const place = named.map(({ words }) => words).join(' > ')
    const isFinished = Boolean(part.row?.task.isFinished) || isDone(part, groups, document)
    const isOptional = !isFinished && [part, ...groups].some((each) => each.isOptional)
    read.tasks.set(part, {
      id: part.row?.task.id ?? (hasIds ? part.id : isLazy ? String(index + 1) : (part.number ?? part.id)),
      request: joinParts(own, place && contextLabels.place + place, ...aims.map(textOf)),
      isFinished: isFinished || isOptional,
      needs: part.row ? part.row.task.needs : parseDependencies(own),
      parallel: part.isParallel ? `${part.parent?.line} ${part.list?.line}` : undefined,
      line: part.line,
      lastLine,
    })
    const isOpen = !isFinished && !isOptional
    for (const other of isOpen ? [...after, ...named, ...aims] : after) read.quoted.add(other)
    if (isOpen) read.omitted.push(...optional)
    if (isOptional) read.omitted.push({ ...part, lastLine })
  }
  return read
}

/** A phase that lists nothing at the chosen level, beside phases that do, is a task itself. */
function withUndividedPhases({ phases }: BacklogDocument, level: Part[]): Part[] {
  if (level.every((part) => isBox(part) && part.id)) return level
  const holders = new Set(level.flatMap(ancestorsOf))
  const parents = new Set(phases.filter((phase) => holders.has(phase)).map(({ parent }) => parent))
  const undivided = phases.filter(
    (phase) => parents.has(phase.parent) && !holders.has(phase) && phase.title && phase.lastLine > phase.headEnd,
  )
  return [...new Set([...level, ...undivided])].sort((a, b) => a.line - b.line)
}

/** "To do" and "Phase 1" tell the agent nothing. Above a heading, only a numbered group does. */
function namesPlace(group: Part, task: Part): boolean {
  if (task.kind === 'section') return Boolean(group.id && group.title)
  return group.kind === 'item' || /\p{L}.*[:–—-] ./u.test(group.words) || !groupName.test(group.name)
}

const isAim = ({ kind, line }: Part, { lines }: BacklogDocument) =>
  kind === 'text' && /^\*\*(goal|purpose|independent test)\b/i.test(lines[line - 1] ?? '')

function isDone(part: Part, groups: Part[], { lines, isKiro }: BacklogDocument): boolean {
  // Kiro puts a dash in the box of a task that is under way.
  const ticks = isKiro ? /[x✓✔]/i : /[x✓✔-]/i
  const isTicked = ({ tick = '', saysDone }: Part) => saysDone || ticks.test(tick)
  const boxes = descendantsOf(part).filter((inner) => isBox(inner) && !inner.isOptional)
  if (isTicked(part) && boxes.every(isTicked)) return true
  if (groups.some(isFinishedGroup) && part.tick !== ' ') return true
  if (part.kind !== 'section') return false
  const statuses = statusesOf(part, lines)
  return statuses.length > 0 ? statuses.every(isFinishedStatus) : boxes.length > 0 && boxes.every(isTicked)
}

/** Those in the first paragraph or list that has any. Code, which has no words, only shows the status of something else. */
function statusesOf(section: Part, lines: string[]): string[] {
  const stated = descendantsOf(section)
    .filter(({ words }) => words)
    .flatMap(({ line, headEnd, list }) =>
      lines.slice(line - 1, headEnd).flatMap((text) => {
        const status = /(?:^[-*>#\s]*|[|·] )status ?: ?([^|·]+)/i.exec(bareWords(text))?.[1]
        return status ? { status, block: list?.line ?? line } : []
      }),
    )
  return stated.filter(({ block }) => block === stated[0]?.block).map(({ status }) => status)
}
