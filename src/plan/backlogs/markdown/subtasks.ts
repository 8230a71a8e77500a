import type { BacklogDocument } from './document.js'
import { isPhaseSeries } from './marks.js'
import { imperative, namesTests } from './names.js'
import { ancestorsOf, isBox, isSubtaskOf, outermost, type Part } from './tree.js'

/** A task whose subtasks are numbered after it gives way to them. */
export function unfold(part: Part): Part[] {
  const isSubtask = (child: Part) =>
    isSubtaskOf(part, child) && (isBox(child) || (child.kind === 'section' && child.series === part.series))
  const subtasks = part.children.filter((child) => isSubtask(child) || isBox(child))
  const staysWhole = isBox(part) && !/x/i.test(part.tick ?? '') && hasOwnWork(part, subtasks)
  return subtasks.some(isSubtask) && !staysWhole ? subtasks.flatMap(unfold) : [part]
}

/** Where a level is the subtasks of numbered headings, a heading is a task itself if no subtask stands for its work. */
export function withUndividedHeadings({ parts, isAside }: BacklogDocument, level: Part[]): Part[] {
  const headingOf = (part: Part) =>
    ancestorsOf(part).findLast((outer) => outer.kind === 'section' && isSubtaskOf(outer, part))
  const parents = [...new Set(level.flatMap((part) => headingOf(part) ?? []))]
  const under = (heading: Part) => level.filter((part) => ancestorsOf(part).includes(heading))
  // "3. Quality" only names a group.
  const statesWork = (heading: Part) =>
    isTaskHeading(heading) || imperative.test(heading.title) || isDescribed(heading, under(heading))
  const tested = parents.filter((part) => !isAside(part) && statesWork(part) && hasOwnWork(part, under(part)))
  const series = new Set(parents.filter(isTaskHeading).map(({ series }) => series))
  const bare = parts.filter(
    (part) => part.kind === 'section' && series.has(part.series) && !isAside(part) && under(part).length === 0,
  )
  return outermost([...new Set([...level, ...tested, ...bare])]).sort((a, b) => a.line - b.line)
}

const isTaskHeading = ({ series }: Part) => series !== undefined && !isPhaseSeries(series)
const isDescribed = ({ children }: Part, subtasks: Part[]) =>
  children.some((child) => (child.kind === 'text' || child.kind === 'item') && !subtasks.includes(child))

/** Subtasks do not stand for a task if they only test it, or if they are optional and it has details of its own. */
function hasOwnWork(part: Part, subtasks: Part[]): boolean {
  const onlyTests = ({ title }: Part) => namesTests.test(title) && !namesTests.test(part.title)
  return subtasks.every((each) => onlyTests(each) || (each.isOptional && isDescribed(part, subtasks)))
}
