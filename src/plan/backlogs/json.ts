import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser'
import { z } from 'zod'
import { inputLimits } from '../../support/index.js'
import { nestingAdvice } from '../markdown/outline.js'
import {
  type Backlog,
  BacklogError,
  joinParts,
  labelled,
  parseDependencies,
  passagesOfFields,
  saysFinished,
} from './backlog.js'

const words = z.union([z.string(), z.number().transform(String)], 'expected text')
const optionalWords = words.nullish().transform((text) => text ?? undefined)
/** One value may stand for a list of one. */
const wordList = z
  .union([z.array(words), words.transform((text) => [text])], 'expected a list of texts')
  .nullish()
  .transform((list) => list ?? undefined)

/** Reads Ralph's stories, Taskmaster's tasks or GitHub's issues. */
export function readJsonBacklog(text: string): Backlog {
  const json = parseJson(text)
  const backlog = readRalph(json) ?? readTaskmaster(json) ?? readIssues(json)
  if (backlog) return backlog
  throw new BacklogError(
    'This JSON is no backlog that tieoff knows. Give Taskmaster\'s "tasks", Ralph\'s "userStories", or the output of `gh issue list --json number,title,body,state`.',
  )
}

/** Allows comments and trailing commas. */
function parseJson(text: string): unknown {
  const enter = (_offset: number, _length: number, line: number, _column: number, path: () => unknown[]) => {
    if (path().length >= inputLimits.depth) throw new BacklogError(nestingAdvice, line + 1)
  }
  visit(text, { onObjectBegin: enter, onArrayBegin: enter })
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [first] = errors
  if (!first) return value
  const fault = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase()
  const line = text.slice(0, first.offset).split('\n').length
  throw new BacklogError(`This is not valid JSON: ${fault}. Correct it, or export the file again.`, line)
}

function parseShape<T>(schema: z.ZodType<T>, value: unknown, format: string): T {
  const { data, error } = schema.safeParse(value)
  const [issue] = error?.issues ?? []
  if (!issue) return data as T
  throw new BacklogError(
    `This looks like ${format}, but ${z.core.toDotPath(issue.path)} does not fit (${issue.message}). Correct it.`,
  )
}

function hasKey(value: unknown, key: string): boolean {
  return typeof value === 'object' && value !== null && key in value
}

// Ralph is a way of working more than one program, so its files spell some keys in several ways.
const ralphStory = z
  .object({
    id: optionalWords,
    title: optionalWords,
    description: optionalWords,
    acceptanceCriteria: wordList,
    acceptance_criteria: wordList,
    acceptance: wordList,
    steps: wordList,
    notes: optionalWords,
    dependsOn: wordList,
    depends_on: wordList,
    dependencies: wordList,
    priority: z.coerce.number().nullish().catch(undefined),
    passes: z.union([z.boolean(), z.stringbool()], 'expected true or false').nullish(),
  })
  .refine(({ title, description }) => title || description, { path: ['title'], error: 'expected text' })
const ralphProject = z.object({ project: optionalWords }).catch({ project: undefined })

/** Ralph takes the stories in order of priority, the lowest number first. */
function readRalph(json: unknown): Backlog | undefined {
  const format = 'a Ralph prd.json'
  const stories = parseStories(json, format)
  if (!stories) return undefined
  const last = Number.MAX_SAFE_INTEGER
  const tasks = stories
    .toSorted((a, b) => (a.priority ?? last) - (b.priority ?? last))
    .map((story) => ({
      id: story.id,
      request: joinParts(
        story.title,
        story.description,
        labelled('Acceptance criteria', story.acceptanceCriteria ?? story.acceptance_criteria ?? story.acceptance),
        labelled('Steps', story.steps),
        labelled('Notes', story.notes),
      ),
      isFinished: story.passes === true,
      needs: story.dependsOn ?? story.depends_on ?? story.dependencies,
    }))
  return { format, title: ralphProject.parse(json).project, isOrdered: true, tasks, passages: readContext(json) }
}

const bookkeeping =
  /^(\$schema|project|tasks|userStories|branch_?name|version|(created|updated|generated)(_?at)?|sourceFile)$/i
const defaultDescription = /^Tasks (for \S+ context|live here by default)$/

/** What a file says beside its tasks, such as a description or constraints. */
function readContext(json: unknown) {
  const fieldsOf = (value: unknown) =>
    typeof value === 'object' && !Array.isArray(value) ? Object.entries(value ?? {}) : []
  const fields = fieldsOf(json).flatMap((field) => (/^meta(data)?$/.test(field[0]) ? fieldsOf(field[1]) : [field]))
  const isDefault = (value: unknown) => typeof value === 'string' && defaultDescription.test(value)
  return passagesOfFields(
    fields.filter(([name, value]) => !bookkeeping.test(name) && !saysPasses(value) && !isDefault(value)),
  )
}

function saysPasses(list: unknown): boolean {
  return Array.isArray(list) && list.some((item) => hasKey(item, 'passes'))
}

/** `userStories`, or else whichever list has items that say whether they pass. */
function parseStories(json: unknown, format: string) {
  if (saysPasses(json)) return parseShape(z.array(ralphStory), json, format)
  const [key, list] =
    Object.entries(json ?? {}).find(([name, value]) => name === 'userStories' || saysPasses(value)) ?? []
  return key && parseShape(z.record(z.string(), z.array(ralphStory)), { [key]: list }, format)[key]
}

const subtask = z.object({
  title: words,
  description: optionalWords,
  details: optionalWords,
  testStrategy: optionalWords,
  acceptanceCriteria: wordList,
  status: optionalWords,
})
const taskmasterTag = z.object({
  tasks: z.array(subtask.extend({ id: optionalWords, dependencies: wordList, subtasks: z.array(subtask).nullish() })),
})

/** Reads `{tasks}`, or the same under each of several tags. */
function readTaskmaster(json: unknown): Backlog | undefined {
  if (Array.isArray(json)) return undefined
  const format = "Taskmaster's tasks"
  const byTag = hasKey(json, 'tasks') ? { master: json } : json
  const all = Object.entries(byTag ?? {})
    .filter(([, value]) => hasKey(value, 'tasks'))
    .map(([tag, value]) => ({ tag, value, ...parseShape(taskmasterTag, value, format) }))
  if (all.length === 0) return undefined
  const open = all.filter(({ tasks }) => tasks.some(isOpen))
  const chosen = open.length > 1 ? open.find(({ tag }) => tag === 'master') : (open[0] ?? all[0])
  const others = open.filter((other) => other !== chosen).map(({ tag }) => tag)
  if (!chosen)
    throw new BacklogError(`Several tags have open tasks: ${others.join(', ')}. Give a copy that holds only one.`)
  const ids = new Set(chosen.tasks.map(({ id }) => id))
  const tasks = chosen.tasks.map((task) => ({
    id: task.id,
    request: joinParts(requestOf(task), labelled('Subtasks', task.subtasks?.filter(isOpen).map(requestOf))),
    isFinished: !isOpen(task),
    // `2.1` is a subtask of task 2.
    needs: (task.dependencies ?? []).map((id) => (ids.has(id) ? id : id.replace(/\.\d+$/, ''))),
  }))
  const warnings = others.map(
    (tag) => `Only the tag ${chosen.tag} is read. For ${tag}, give a copy that holds only that tag.`,
  )
  return { format, isOrdered: false, tasks, passages: readContext(chosen.value), warnings }
}

function isOpen({ status = '' }: z.infer<typeof subtask>): boolean {
  return !saysFinished(status)
}

function requestOf({ title, description, details, testStrategy, acceptanceCriteria }: z.infer<typeof subtask>): string {
  const criteria = labelled('Acceptance criteria', acceptanceCriteria)
  return joinParts(title, description, details, criteria, labelled('Test strategy', testStrategy))
}

const issue = z.object({
  number: optionalWords,
  title: words,
  body: optionalWords,
  state: optionalWords,
  closed: z.boolean().nullish(),
})

/** Reads what `gh issue list --json` prints. That has the newest first, and work starts with the oldest. */
function readIssues(json: unknown): Backlog | undefined {
  if (!Array.isArray(json) || !json.every((item) => hasKey(item, 'number') || hasKey(item, 'title'))) return undefined
  const format = 'GitHub issues'
  const tasks = parseShape(z.array(issue), json, format)
    .toSorted((a, b) => Number(a.number ?? 0) - Number(b.number ?? 0))
    .map(({ number, title, body = '', state = '', closed }) => ({
      id: number,
      request: joinParts(title, body),
      isFinished: closed === true || saysFinished(state),
      needs: parseDependencies(body),
    }))
  const lacksBodies = !json.some((item) => hasKey(item, 'body'))
  const advice = 'Only titles are read, as no issue has a "body". Use `gh issue list --json number,title,body,state`.'
  return { format, isOrdered: true, tasks, warnings: lacksBodies ? [advice] : [] }
}
