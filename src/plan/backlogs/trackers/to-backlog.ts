import { groupBy, inputLimits, someOf } from '../../../support/index.js'
import { nestingAdvice } from '../../markdown/outline.js'
import { contextLabels } from '../../steps/request-parts.js'
import { type Backlog, BacklogError, type BacklogTask, joinParts, type LeftOutPart, labelled } from '../backlog.js'
import { linkTasks } from './dependencies.js'
import { hasField, type TrackerRecord, trackerOf, valuesOf } from './fields.js'
import { ancestorsOf, hasEpicType, type Issue, readIssues } from './issues.js'
import { byPosition, oldestFirst } from './order.js'

interface Source {
  format: string
  isOrdered: boolean
  /** Makes each subtask a step, which its parent builds on. */
  keepsSubtasksApart?: boolean
}

/** Reads a tracker's export oldest first, and a list that a person wrote in its own order. */
export function backlogOfList(records: TrackerRecord[], format: string, hasCountedKeys = false): Backlog {
  const tracker = trackerOf(records)
  const isDated = hasField(records, 'created')
  // A file for a tracker to import has the tracker's columns, but its author's order.
  const isExport = isDated || hasCountedKeys || (tracker && records.every((each) => valuesOf(each, 'id').length > 0))
  const sorted = isExport ? oldestFirst(records) : records
  const isOrdered = Boolean(isExport) || !(hasField(records, 'needs') || hasField(records, 'blocks'))
  const backlog = backlogOfRecords(byPosition(sorted ?? records), { format: tracker ?? format, isOrdered })
  if (!sorted && records.some((record) => valuesOf(record, 'created').length > 0))
    backlog.warnings?.push(
      'The dates of creation do not tell which ticket is the oldest, so the order of the file is kept. Write them as 2026-01-31.',
    )
  return backlog
}

/** One task for each story, with its subtasks in it and its epic as context. */
export function backlogOfRecords(records: TrackerRecord[], source: Source): Backlog {
  const warnings = new Set<string>()
  const warn = (message: string) => void warnings.add(message)
  const { issues: all, find } = readIssues(records, warn)
  const tooDeep = all.find((issue) => ancestorsOf(issue).length >= inputLimits.depth)
  if (tooDeep) throw new BacklogError(nestingAdvice, tooDeep.record.line)
  for (const { text, record } of all)
    if (!text && !record.leftOutAs)
      warn(`The ticket on line ${record.line} has no title or description, and is left out.`)
  const issues = all.filter(({ text, record }) => text && !record.leftOutAs)
  const work = new Set(issues)
  // An epic that nobody has divided is work itself.
  const isDivided = ({ children }: Issue) => children.some((child) => work.has(child))
  const epics = new Set(issues.filter((issue) => isDivided(issue) && isEpic(issue, source)))
  const undivided = issues.filter((issue) => hasEpicType(issue) && !epics.has(issue) && !issue.isFinished)
  const names = undivided.map(({ id, title }) => id ?? title)
  if (names.length > 0 && !issues.every(hasEpicType))
    warn(
      `These epics have no ticket here, so each is a step: ${someOf(names, 8)}. If one has tickets, export those too, with their parent.`,
    )
  const isWithinParent = (issue: Issue): boolean => {
    const { parent } = issue
    if (!parent || !work.has(parent) || source.keepsSubtasksApart) return false
    return !epics.has(issue) && !epics.has(parent) && !parent.isFinished
  }
  const textOf = (issue: Issue): string => {
    const subtasks = issue.children.filter((child) => work.has(child) && !child.isFinished && isWithinParent(child))
    return joinParts(issue.text, labelled('Subtasks', subtasks.map(textOf)))
  }
  const tasks = new Map<Issue, BacklogTask>()
  for (const issue of issues.filter((each) => !epics.has(each) && !isWithinParent(each))) {
    const { id, isFinished, record } = issue
    const request = joinParts(textOf(issue), placeOf(issue))
    tasks.set(issue, { id, request, isFinished, line: record.line, lastLine: record.lastLine })
  }
  const placed = [...tasks.keys()].flatMap((task) => ancestorsOf(task).map((above) => ({ above, task })))
  const below = groupBy(placed, ({ above }) => above)
  const tasksBelow = (issue: Issue) => below.get(issue)?.map(({ task }) => task) ?? []
  const ownersOf = (issue: Issue) =>
    epics.has(issue) ? tasksBelow(issue) : [issue, ...ancestorsOf(issue)].filter((each) => tasks.has(each)).slice(0, 1)
  linkTasks(issues, { tasks, ownersOf, find }, source.isOrdered, warn)

  const openBelow = (issue: Issue) => tasksBelow(issue).filter(({ isFinished }) => !isFinished)
  const passages = issues
    .filter((issue) => issue.text !== issue.title && openBelow(issue).length > 0)
    .map((issue) => ({ text: issue.text, tasks: openBelow(issue).flatMap((task) => tasks.get(task) ?? []) }))
  const leftOut = all.flatMap((issue): LeftOutPart[] => {
    const { line = 1, lastLine = line, leftOutAs } = issue.record
    const unsent = issue.isFinished ? 'finished' : epics.has(issue) && 'an epic whose tickets are finished'
    const isPlaced = tasks.has(issue) || openBelow(issue).length > 0
    const reason = leftOutAs ?? (issue.text ? !isPlaced && unsent : 'empty')
    return reason ? [{ lines: [line, lastLine], reason, ...(issue.title && { title: issue.title }) }] : []
  })
  const open = issues.filter(({ isFinished }) => !isFinished)
  return {
    format: source.format,
    isOrdered: source.isOrdered,
    hasKeys: true,
    tasks: [...tasks.values()],
    passages,
    leftOut,
    folded: {
      epics: open.filter((issue) => epics.has(issue) && openBelow(issue).length > 0).length,
      subtasks: open.filter(isWithinParent).length,
    },
    warnings: [...warnings],
  }
}

const isStory = ({ type }: Issue) => /story|backlog item|requirement/i.test(type)

/** Where the type does not say, whatever holds stories is an epic. */
function isEpic(issue: Issue, { keepsSubtasksApart }: Source): boolean {
  if (hasEpicType(issue)) return true
  if (keepsSubtasksApart || isStory(issue)) return false
  return issue.children.some((child) => isStory(child) || child.children.length > 0)
}

/** The export may lack a parent, and still give its title. */
function placeOf(issue: Issue): string | undefined {
  const ancestors = ancestorsOf(issue)
  const missing = valuesOf((ancestors.at(-1) ?? issue).record, 'parentTitle').slice(0, 1)
  const titles = [...ancestors.filter(({ record }) => !record.leftOutAs).map(({ title }) => title), ...missing]
  return titles.some(Boolean)
    ? contextLabels.place + [...new Set(titles)].filter(Boolean).reverse().join(' > ')
    : undefined
}
