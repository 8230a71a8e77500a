import { z } from 'zod'
import { type Backlog, joinParts, parseDependencies, saysFinished } from './backlog.js'
import { hasKey, optionalWords, parseShape, words } from './json.js'

const format = 'GitHub issues'
const issues = z.array(
  z.object({
    number: optionalWords,
    title: words,
    body: optionalWords,
    state: optionalWords,
    closed: z.boolean().nullish(),
  }),
)

/** Reads what `gh issue list --json` prints. That has the newest first, and work starts with the oldest. */
export function readIssues(json: unknown): Backlog | undefined {
  if (!Array.isArray(json) || !json.every((item) => hasKey(item, 'number') || hasKey(item, 'title'))) return undefined
  const tasks = parseShape(issues, json, format)
    .toSorted((a, b) => Number(a.number ?? 0) - Number(b.number ?? 0))
    .map(({ number, title, body = '', state = '', closed }) => ({
      id: number,
      request: joinParts(title, body),
      isFinished: closed === true || saysFinished(state),
      needs: parseDependencies(body),
    }))
  const lacksBodies = !json.some((item) => hasKey(item, 'body'))
  const advice = 'Only titles are read, as no issue has a "body". Use `gh issue list --json number,title,body,state`.'
  return { format, isOrdered: false, tasks, warnings: lacksBodies ? [advice] : [] }
}
