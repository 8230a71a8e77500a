import { z } from 'zod'
import { type Backlog, joinParts, labelled } from './backlog.js'
import { hasKey, optionalWords, parseShape, wordList } from './json.js'

const format = 'a Ralph prd.json'
// Ralph is a way of working more than one program, so its files spell some keys in several ways.
const story = z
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
const heading = z.object({ project: optionalWords }).catch({ project: undefined })

/** Ralph takes the stories in order of priority, the lowest number first. */
export function readRalph(json: unknown): Backlog | undefined {
  const stories = storiesIn(json)
  if (!stories) return undefined
  const last = Number.MAX_SAFE_INTEGER
  const tasks = stories
    .toSorted((a, b) => (a.priority ?? last) - (b.priority ?? last))
    .map((each) => ({
      id: each.id,
      request: joinParts(
        each.title,
        each.description,
        labelled('Acceptance criteria', each.acceptanceCriteria ?? each.acceptance_criteria ?? each.acceptance),
        labelled('Steps', each.steps),
        labelled('Notes', each.notes),
      ),
      isFinished: each.passes === true,
      needs: each.dependsOn ?? each.depends_on ?? each.dependencies,
    }))
  return { format, title: heading.parse(json).project, isOrdered: true, tasks }
}

/** `userStories`, or else whichever list has items that say whether they pass. */
function storiesIn(json: unknown) {
  const saysPasses = (list: unknown) => Array.isArray(list) && list.some((item) => hasKey(item, 'passes'))
  if (saysPasses(json)) return parseShape(z.array(story), json, format)
  const [key, list] =
    Object.entries(json ?? {}).find(([name, value]) => name === 'userStories' || saysPasses(value)) ?? []
  return key && parseShape(z.record(z.string(), z.array(story)), { [key]: list }, format)[key]
}
