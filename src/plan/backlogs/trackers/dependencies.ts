import { type BacklogTask, parseDependencies } from '../backlog.js'
import { ancestorsOf, type FindIssue, type Issue, namesIn } from './issues.js'

/** Which steps the issues became. */
export interface IssueSteps {
  /** The issues that are tasks in their own right. */
  tasks: Map<Issue, BacklogTask>
  /** A task itself, the story that a subtask is in, or the tasks of an epic. */
  ownersOf(issue: Issue): Issue[]
  find: FindIssue
}

/**
 * Gives each task its `needs`. A link of a subtask or an epic passes to the tasks that stand for it.
 * In an ordered backlog, a ticket's words may name dependencies too.
 */
export function linkTasks(issues: Issue[], steps: IssueSteps, isOrdered: boolean, warn: (message: string) => void) {
  const { tasks, ownersOf, find } = steps
  const needed = new Map([...tasks.keys()].map((issue) => [issue, new Set<Issue | string>()]))
  const resolve = (typed: string): (Issue | string)[] => {
    const parts = typed.split(/[,;\n]/).filter((part) => part.trim())
    return (find(typed) || !parts.some(find) ? [typed] : parts).map((name) => find(name) ?? name)
  }
  const reaches = (from: Issue, to: Issue) => {
    const seen = new Set<Issue | string>([from])
    for (const each of seen) if (typeof each !== 'string') for (const next of needed.get(each) ?? []) seen.add(next)
    return seen.has(to)
  }
  const link = (from: Issue, to: Issue | string, onCycle: 'warn' | 'skip' = 'warn') => {
    for (const task of from.isFinished ? [] : ownersOf(from).filter(({ isFinished }) => !isFinished)) {
      if (typeof to === 'string') needed.get(task)?.add(to)
      else if (!to.isFinished && !ancestorsOf(from).includes(to))
        for (const other of ownersOf(to).filter((owner) => owner !== task && !owner.isFinished)) {
          if (!reaches(other, task)) needed.get(task)?.add(other)
          else if (onCycle === 'warn')
            warn(`${nameOf(task)} and ${nameOf(other)} depend on each other, so ${nameOf(task)} runs first.`)
        }
    }
  }

  // Links between tasks come first, so that those which follow from them give way in a cycle.
  const open = issues.filter(({ isFinished }) => !isFinished)
  for (const issue of open.toSorted((a, b) => Number(tasks.has(b)) - Number(tasks.has(a)))) {
    for (const other of namesIn(issue.record, 'needs').flatMap(resolve)) link(issue, other)
    for (const other of namesIn(issue.record, 'blocks').flatMap(resolve))
      if (typeof other !== 'string') link(other, issue)
  }
  const independent = new Set<Issue>()
  for (const issue of isOrdered ? open : []) {
    const named = parseDependencies(issue.text)
    if (named?.length === 0) independent.add(issue)
    for (const other of named?.flatMap(resolve) ?? []) link(issue, other)
  }
  for (const issue of open)
    if (issue.parent && tasks.has(issue.parent) && tasks.has(issue)) link(issue.parent, issue, 'skip')

  for (const [issue, task] of tasks) {
    const names = [...(needed.get(issue) ?? [])].map((other) => (typeof other === 'string' ? other : nameOf(other)))
    if (names.length > 0 || independent.has(issue)) task.needs = names
  }
}

const nameOf = ({ id, title }: Issue) => id ?? title
