import { z } from 'zod'
import { type Backlog, BacklogError, joinParts, labelled, passagesOfFields } from '../backlog.js'
import { readContext } from './json-context.js'
import { recordOfJson } from './json-records.js'
import { isObject, linesOf } from './parse-json.js'
import { isFinished } from './status.js'

const words = z.union([z.string(), z.number().transform(String)], 'expected text')
const optionalWords = words.nullish().transform((text) => text ?? undefined)
/** One value may stand for a list of one. */
const wordList = z
  .union([z.array(words), words.transform((text) => [text])], 'expected a list of texts')
  .nullish()
  .transform((list) => list ?? undefined)

// Ralph is a way of working more than one program, so its files spell some keys in several ways.
const ralphStory = z
  .looseObject({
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

const bookkeeping = /^(status|state|done|completed?|(created|updated|started|completed)_?at|branch_?name)$/i

/** Ralph's agent reads the whole story, so the fields that have no meaning here reach ours too. */
function otherFieldsOf(story: object): string[] {
  const others = Object.entries(story).filter(
    ([name]) => !Object.hasOwn(ralphStory.shape, name) && !bookkeeping.test(name),
  )
  return passagesOfFields(others).map(({ text }) => text)
}

/** Ralph takes the stories in order of priority, the lowest number first. */
export function readRalph(json: unknown): Backlog | undefined {
  const format = 'a Ralph prd.json'
  const stories = parseStories(json, format)
  if (!stories) return undefined
  const warnings = new Set<string>()
  const last = Number.MAX_SAFE_INTEGER
  const tasks = stories
    .toSorted((a, b) => (a.story.priority ?? last) - (b.story.priority ?? last))
    .map(({ story, lines }) => ({
      ...lines,
      id: story.id,
      request: joinParts(
        story.title,
        story.description,
        labelled('Acceptance criteria', story.acceptanceCriteria ?? story.acceptance_criteria ?? story.acceptance),
        labelled('Steps', story.steps),
        labelled('Notes', story.notes),
        ...otherFieldsOf(story),
      ),
      isFinished: isFinished(recordOfJson(story), (message) => warnings.add(message)),
      needs: story.dependsOn ?? story.depends_on ?? story.dependencies,
    }))
  const passages = readContext(json, (_, value) => !saysPasses(value))
  return {
    format,
    title: ralphProject.parse(json).project,
    isOrdered: true,
    hasKeys: true,
    tasks,
    passages,
    warnings: [...warnings],
  }
}

function saysPasses(list: unknown): boolean {
  return Array.isArray(list) && list.some((item) => isObject(item) && 'passes' in item)
}

/** `userStories`, or else whichever list has items that say whether they pass. */
function parseStories(json: unknown, format: string) {
  const withLines = (list: unknown, stories?: z.infer<typeof ralphStory>[]) =>
    stories?.map((story, index) => ({ story, lines: Array.isArray(list) ? linesOf(list[index]) : undefined }))
  if (saysPasses(json)) return withLines(json, parseShape(z.array(ralphStory), json, format))
  const [key, list] =
    Object.entries(json ?? {}).find(([name, value]) => name === 'userStories' || saysPasses(value)) ?? []
  return key && withLines(list, parseShape(z.record(z.string(), z.array(ralphStory)), { [key]: list }, format)[key])
}

function parseShape<T>(schema: z.ZodType<T>, value: unknown, format: string): T {
  const { data, error } = schema.safeParse(value)
  const [issue] = error?.issues ?? []
  if (!issue) return data as T
  throw new BacklogError(
    `This looks like ${format}, but ${z.core.toDotPath(issue.path)} does not fit (${issue.message}). Correct it.`,
  )
}
