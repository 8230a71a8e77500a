import { z } from 'zod'
import { type Backlog, joinParts, labelled } from './backlog.js'
import { hasKey, optionalWords, shaped, wordList, words } from './json.js'

const format = 'a Ralph prd.json'
const story = z.object({
  id: optionalWords,
  title: words,
  description: optionalWords,
  acceptanceCriteria: wordList,
  notes: optionalWords,
  dependsOn: wordList,
  priority: z.coerce.number().nullish(),
  passes: z.union([z.boolean(), z.stringbool()], 'expected true or false').nullish(),
})
const prd = z.object({ project: optionalWords, userStories: z.array(story) })

/** Ralph takes the stories in order of priority, the lowest number first. */
export function readRalph(json: unknown): Backlog | undefined {
  if (!hasKey(json, 'userStories')) return undefined
  const { project, userStories } = shaped(prd, json, format)
  const last = Number.MAX_SAFE_INTEGER
  const tasks = userStories
    .toSorted((a, b) => (a.priority ?? last) - (b.priority ?? last))
    .map(({ id, title, description, acceptanceCriteria, notes, dependsOn, passes }) => ({
      id,
      request: joinParts(
        title,
        description,
        labelled('Acceptance criteria', acceptanceCriteria),
        labelled('Notes', notes),
      ),
      isFinished: passes === true,
      needs: dependsOn,
    }))
  return { format, title: project, isOrdered: true, tasks }
}
