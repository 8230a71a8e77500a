import type { Step } from '../../chain.js'
import { type RequestParts, splitRequest, subjectWordsOf } from '../request-parts.js'
import { kindOfTask, namesTests, saysMakeItPass, saysTestFails, saysTestsFailFirst, type TaskKind } from './wording.js'

export interface ClassifiedTask extends RequestParts {
  step: Step
  kind: TaskKind
}

export interface TestFirstGroups {
  /** The tasks that must land together, each group in order. */
  groups: ClassifiedTask[][]
  /** Tasks that ask for a failing test which no later task makes pass. */
  unmatched: Step[]
}

export function findTestFirstGroups(steps: Step[], instructions = ''): TestFirstGroups {
  const tasks = steps.map((step): ClassifiedTask => {
    const parts = splitRequest(step.request)
    return { ...parts, step, kind: kindOfTask(parts) }
  })
  const isTestFirstPlan = saysTestsFailFirst(instructions)
  // Each task points to a later one, up to the last of its group.
  const landsWith = new Map<ClassifiedTask, ClassifiedTask>()
  const unmatched: Step[] = []
  for (const { start, end } of stretchesWithoutCode(tasks)) {
    const later = tasks.slice(end)
    let code: ClassifiedTask[] = []
    for (const task of testFirstTasks(tasks.slice(start, end), later[0], isTestFirstPlan)) {
      if (writesTest(task)) code = findImplementation(task, later)
      const last = code.at(-1)
      if (last) for (const member of [task, ...code.slice(0, -1)]) landsWith.set(member, last)
      else if (writesTest(task) && saysTestFails(task.own)) unmatched.push(task.step)
    }
  }
  const groups = new Map<ClassifiedTask, ClassifiedTask[]>()
  for (const task of tasks) {
    let last = task
    for (let next = landsWith.get(last); next; next = landsWith.get(last)) last = next
    groups.set(last, [...(groups.get(last) ?? []), task])
  }
  return { groups: [...groups.values()].filter((group) => group.length > 1), unmatched }
}

const writesTest = ({ kind }: ClassifiedTask) => kind === 'failing-test' || kind === 'new-test'

function* stretchesWithoutCode(tasks: ClassifiedTask[]): Generator<{ start: number; end: number }> {
  let start = 0
  for (let end = 0; end <= tasks.length; end++) {
    if (end < tasks.length && tasks[end]?.kind !== 'code') continue
    if (end > start) yield { start, end }
    start = end + 1
  }
}

/** The tasks of a stretch that cannot pass before `next`, and those that run their tests. A row with a check stands alone. */
function testFirstTasks(stretch: ClassifiedTask[], next: ClassifiedTask | undefined, isTestFirstPlan: boolean) {
  const unchecked = stretch.filter(({ step }) => step.checks.length === 0 && step.files.length === 0)
  const lastLook = unchecked.findLastIndex(({ kind }) => kind === 'sees-failure')
  const willFail = (task: ClassifiedTask, index: number) =>
    task.kind === 'failing-test' ||
    (task.kind === 'new-test' &&
      (index < lastLook || (next !== undefined && implementsSubject(next, task, isTestFirstPlan))))
  const first = unchecked.findIndex(willFail)
  return first === -1 ? [] : unchecked.slice(first).filter(({ kind }) => kind !== 'old-test')
}

/** "Implement sub in shop.js" after "Write tests for sub". Where the plan asks for tests first, one shared word will do. */
function implementsSubject(code: ClassifiedTask, test: ClassifiedTask, isTestFirstPlan: boolean): boolean {
  const share = shareTested(code, test)
  if (saysMakeItPass(code.title) || (isTestFirstPlan && share > 0)) return true
  return share === 1 && /^\W*(implement|add|create|build|fix)\b/i.test(code.title)
}

/** How much of what a task is about the test's title names, from 0 to 1. */
function shareTested(code: ClassifiedTask, test: ClassifiedTask): number {
  const tested = subjectWordsOf(test.title)
  const subject = subjectWordsOf(code.title.replace(/ in \S+$| \(.*\)$/, ''))
  return subject.filter((word) => tested.includes(word)).length / Math.max(subject.length, 1)
}

const nearbyTasks = 10

/**
 * The rest of the test's story, or the section after a section of tests. Otherwise it is the next task, unless a later one is
 * more plainly about the test.
 */
function findImplementation(test: ClassifiedTask, later: ClassifiedTask[]): ClassifiedTask[] {
  const [next] = later
  if (!next) return []
  const story = test.place.findIndex((heading) => /\bstory ?#?\d|\buser story\b/i.test(heading) && !namesTests(heading))
  if (story >= 0) return leadingTasksUnder(test.place.slice(0, story + 1), later)
  const isInTestSection = namesTests(test.place.at(-1) ?? '') && !isUnder(test.place, next)
  if (isInTestSection && next.place.length > 0) return leadingTasksUnder(next.place, later)
  if (saysMakeItPass(next.title)) return [next]
  const code = later.filter(({ kind }) => kind === 'code')
  const dependent = code.find(({ step }) => step.buildsOn.includes(test.step.id))
  const isNextRelated = shareTested(next, test) > 0
  const named = code.slice(0, nearbyTasks).find((task) => shareTested(task, test) === 1)
  const likelier = [named, dependent].find(
    (task) => task && (!isNextRelated || shareTested(task, test) > shareTested(next, test)),
  )
  return [likelier ?? next]
}

const isUnder = (headings: string[], { place }: ClassifiedTask) =>
  headings.every((heading, depth) => place[depth] === heading)

function leadingTasksUnder(headings: string[], tasks: ClassifiedTask[]): ClassifiedTask[] {
  const end = tasks.findIndex((task) => !isUnder(headings, task) || task.kind === 'failing-test')
  return end === -1 ? tasks : tasks.slice(0, end)
}
