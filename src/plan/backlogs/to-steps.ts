import { groupBy, plainText } from '../../support/index.js'
import { bareWords } from '../markdown/typed-text.js'
import { StepIds } from '../steps/ids.js'
import { predecessorsOf, stepLinks } from '../steps/links.js'
import type { StepDraft } from '../write-plan.js'
import { type Backlog, type BacklogTask, splitIds } from './backlog.js'

type Warn = (message: string, line?: number) => void

const keyOf = (typed: string) =>
  bareWords(typed)
    .replace(/^['#]+|\.$/g, '')
    .replace(/^0+(?=\d+$)/, '')
/** Ids that a plan reads back as they are, and never as a repair row's. */
const isUsable = (id: string) => /^(?!step)([a-z]+[-_]?)?\d+(\.\d+)*[a-q]?$/i.test(id)

/** A tracker's key may end in any letter, and must not read as the repair of another. A UUID is too long to type. */
function isUsableKey(id: string, all: string[]): boolean {
  if (!/^(?!steps?\b|step[_\d]|.*\.lock$)(?=.*[\d-])[a-z][a-z\d]*([-_.][a-z\d]+)*$/i.test(id)) return false
  if (id.length > 60 || /^[\da-f-]{24,}$/i.test(id)) return false
  return !/r(epair)?[-.]?\d*$/i.test(id) || !new StepIds(all.filter((other) => other !== id)).isRepair(id)
}

/** The open tasks as steps. Finished ones are counted when ids are given out, so that ticking one off renames no other. */
export function convertToSteps({ tasks, isOrdered, hasKeys }: Backlog, warn: Warn): Map<BacklogTask, StepDraft> {
  const own = tasks.map(({ id }) => keyOf(id ?? ''))
  // An odd key among years of finished tickets must not cost the open ones theirs.
  const judged = hasKeys ? own.filter((_, index) => !tasks[index]?.isFinished) : own
  const keepsIds =
    judged.every((id) => isUsable(id) || (hasKeys && isUsableKey(id, judged))) &&
    new Set(judged.map((id) => id.toLowerCase())).size === judged.length
  const steps = new Map<BacklogTask, StepDraft>()
  for (const [index, task] of tasks.entries()) {
    const id = (keepsIds && own[index]) || String(index + 1)
    const request = plainText(task.request.replace(/\r\n?/g, '\n')).trim()
    if (!task.isFinished) steps.set(task, { id, request, buildsOn: [], line: task.line })
  }
  const names = own.some(Boolean) ? own : tasks.map((_, index) => String(index + 1))
  const titles = tasks.map(({ request }) => request.split('\n')[0] ?? '')
  const index = { tasks, ids: positionsOf(names), titles: positionsOf(titles) }
  const independent = new Set<BacklogTask>()
  for (const [task, step] of steps) {
    const miss = (name: string, fault: string) =>
      warn(`Step ${step.id} depends on ${name}, which ${fault}. That link is left out.`, task.line)
    const needed = (task.needs ?? []).flatMap((typed) => findNeeded(typed, index, miss))
    step.buildsOn = [...new Set(needed.flatMap((other) => steps.get(other)?.id ?? []))]
    if (task.needs?.length === 0) independent.add(task)
  }
  if (isOrdered) linkInOrder(steps, independent)
  return steps
}

/** Finds the positions at which a name stands, however it is spelled. */
function positionsOf(names: string[]): (name: string) => number[] {
  const fold = (name: string) => keyOf(name).toLowerCase()
  const positions = groupBy(names.keys(), (at) => fold(names[at] ?? ''))
  return (name) => positions.get(fold(name)) ?? []
}

type TaskIndex = { tasks: BacklogTask[] } & Record<'ids' | 'titles', (name: string) => number[]>

/** The tasks that a list of ids, ranges or titles names. */
function findNeeded(typed: string, index: TaskIndex, miss: (name: string, fault: string) => void): BacklogTask[] {
  const { tasks, ids, titles } = index
  const named = (name: string) => ids(name).flatMap((at) => tasks[at] ?? [])
  const titled = (name: string) => titles(name).flatMap((at) => tasks[at] ?? [])
  const range = (name: string) => {
    const [first, last] = name.split(/(?<=\d)-/).map((end) => ids(end)[0] ?? -1)
    return first !== undefined && last !== undefined && first >= 0 ? tasks.slice(first, last + 1) : []
  }
  const known = (name: string) => (named(name).length > 0 ? named(name) : titled(name))
  // The words beside an id, as in "2 (for the API)", name no task.
  const idsIn = (part: string) =>
    splitIds(bareWords(part).replace(/[()]/g, ' ')).filter((name) => /\d/.test(name) || named(name).length > 0)
  const parts = known(typed).length > 0 ? [typed] : typed.split(/[,;\n]/).filter((part) => part.trim())
  return parts
    .flatMap((part) => (known(part).length > 0 || !/\d/.test(part) ? part.trim() : idsIn(part)))
    .flatMap((name) => {
      const found = known(name)
      if (found.length > 1) miss(name, 'names several tasks')
      else if (found.length === 0 && range(name).length === 0) miss(name, 'is not in the backlog')
      return found.length === 1 ? found : range(name)
    })
}

/** Puts each step after the step, or the group of parallel steps, before it, unless it says that it needs nothing. */
function linkInOrder(steps: Map<BacklogTask, StepDraft>, independent: Set<BacklogTask>): void {
  const byId = new Map([...steps.values()].map((step) => [step.id, step]))
  const reaches = (from: string, to: string) => {
    const seen = new Set([from])
    for (const id of seen) for (const next of predecessorsOf(byId.get(id) ?? { buildsOn: [] })) seen.add(next)
    return seen.has(to)
  }
  let before: string[] = []
  let group: string[] = []
  let mark: string | undefined
  for (const [task, step] of steps) {
    if (task.parallel === undefined || task.parallel !== mark) [before, group] = [group, []]
    mark = task.parallel
    group.push(step.id)
    const after = independent.has(task) ? [] : before.filter((id) => !reaches(id, step.id))
    Object.assign(step, stepLinks(step.buildsOn, after))
  }
}
