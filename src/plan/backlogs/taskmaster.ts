import { z } from 'zod'
import { type Backlog, BacklogError, joinParts, labelled, saysFinished } from './backlog.js'
import { hasKey, optionalWords, parseShape, wordList, words } from './json.js'

const format = "Taskmaster's tasks"
const subtask = z.object({
  title: words,
  description: optionalWords,
  details: optionalWords,
  testStrategy: optionalWords,
  acceptanceCriteria: wordList,
  status: optionalWords,
})
const list = z.object({
  tasks: z.array(subtask.extend({ id: optionalWords, dependencies: wordList, subtasks: z.array(subtask).nullish() })),
})

/** Reads `{tasks}`, or the same under each of several tags. */
export function readTaskmaster(json: unknown): Backlog | undefined {
  if (Array.isArray(json)) return undefined
  const byTag = hasKey(json, 'tasks') ? { master: json } : json
  const all = Object.entries(byTag ?? {})
    .filter(([, value]) => hasKey(value, 'tasks'))
    .map(([tag, value]) => ({ tag, ...parseShape(list, value, format) }))
  if (all.length === 0) return undefined
  const open = all.filter(({ tasks }) => tasks.some(isOpen))
  const chosen = open.length > 1 ? open.find(({ tag }) => tag === 'master') : (open[0] ?? all[0])
  const others = open.filter((other) => other !== chosen).map(({ tag }) => tag)
  if (!chosen)
    throw new BacklogError(`Several tags have open tasks: ${others.join(', ')}. Give a copy that holds only one.`)
  const ids = new Set(chosen.tasks.map(({ id }) => id))
  const tasks = chosen.tasks.map((task) => ({
    id: task.id,
    request: joinParts(describe(task), labelled('Subtasks', task.subtasks?.filter(isOpen).map(describe))),
    isFinished: !isOpen(task),
    // `2.1` is a subtask of task 2.
    needs: (task.dependencies ?? []).map((id) => (ids.has(id) ? id : id.replace(/\.\d+$/, ''))),
  }))
  const warnings = others.map(
    (tag) => `Only the tag ${chosen.tag} is read. For ${tag}, give a copy that holds only that tag.`,
  )
  return { format, isOrdered: false, tasks, warnings }
}

function isOpen({ status = '' }: z.infer<typeof subtask>): boolean {
  return !saysFinished(status)
}

function describe({ title, description, details, testStrategy, acceptanceCriteria }: z.infer<typeof subtask>): string {
  return joinParts(
    title,
    description,
    details,
    labelled('Acceptance criteria', acceptanceCriteria),
    labelled('Test strategy', testStrategy),
  )
}
