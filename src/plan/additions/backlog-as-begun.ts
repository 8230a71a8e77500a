import type { ChainOutline } from '../../store/index.js'
import { hashOf, InputError } from '../../support/index.js'
import { requestWithoutAnswers } from '../answers/request.js'
import { type OpenBacklog, readBacklog } from '../backlogs/read-backlog.js'
import type { Step } from '../chain.js'
import { joinedIdsOf } from '../steps/test-first/join-steps.js'
import type { StepDraft } from '../write-plan.js'
import { matchTickets } from './match-tickets.js'
import { draftNewRows } from './new-rows.js'

/** Goes up when a backlog that has not changed can give other steps than before. */
export const backlogReaderVersion = 1

/** As much of a backlog as its plan is made from. */
export type BacklogSteps = Pick<OpenBacklog, 'title' | 'context' | 'warnings'> & { steps: StepDraft[] }

/**
 * A run's requests must not change under it. So where another version's reader made them, and today's makes others, the run
 * keeps the steps that it has stored. Tickets that have been added at the end of the backlog follow those.
 */
export function backlogAsBegun(outline: ChainOutline, text: string, path: string, root: string): BacklogSteps {
  const backlog = readIfOpen(text, path, root)
  // A journal masks secrets, so the backlog's own text is taken where it is the same.
  const typed = new Map(backlog?.steps.map((ticket) => [hashOf(ticket.request), ticket]))
  const isSame = outline.steps.every(
    ({ id, keys, request }) => typed.get(keys.request)?.id === id || joinedIdsOf(request).length > 0,
  )
  const rows = outline.steps.map(({ id, request, keys, buildsOn, after }): Step => {
    const own = { id, request: typed.get(keys.request)?.request ?? requestWithoutAnswers(request), buildsOn, after }
    return { ...own, foundation: false, checks: [], files: [], replaces: { steps: [], patterns: [] } }
  })
  const message =
    'This run was begun by a version that read the backlog differently, so it keeps its own requests. Only tasks that you add at the end join it.'
  return {
    title: outline.title,
    context: backlog?.context ?? [],
    steps: [...rows, ...(backlog ? draftLaterTickets(backlog, rows, text) : [])],
    warnings: isSame ? [] : [{ severity: 'warning', line: 1, message }],
  }
}

/** Today's reader may find every task finished, where the run still has steps. */
function readIfOpen(text: string, path: string, root: string): OpenBacklog | undefined {
  try {
    return readBacklog(text, path, root)
  } catch (error) {
    if (error instanceof InputError) return undefined
    throw error
  }
}

function draftLaterTickets(backlog: OpenBacklog, rows: Step[], text: string): StepDraft[] {
  const known = matchTickets(backlog, rows, { tickets: [], passages: [] })
  if (known.size === 0) return []
  const last = backlog.steps.findLastIndex((ticket) => known.has(ticket))
  const lastLine = Math.max(lineOfLastRow(rows, text), ...[...known.keys()].map(({ line = 0 }) => line))
  for (const [index, ticket] of backlog.steps.entries()) {
    // A tracker exports its newest ticket first, and a ticket's key shows that no row stands for it.
    const isLater = (ticket.line ?? 0) > lastLine || (ticket.hasLastingId && index > last)
    if (!known.has(ticket) && !isLater) known.set(ticket, { isGuess: false })
  }
  const existing = { ids: rows.map(({ id }) => id), formerIds: [], isCounted: false }
  return [...draftNewRows(backlog, known, existing, () => {}).values()]
}

/** The backlog reached this far when the run began, though today's reader may see no task there. */
function lineOfLastRow(rows: Step[], text: string): number {
  const title = rows.at(-1)?.request.split('\n', 1)[0]
  return title ? text.split('\n').findIndex((line) => line.includes(title)) + 1 : 0
}
