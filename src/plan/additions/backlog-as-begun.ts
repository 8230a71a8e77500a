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
    steps: [...rows, ...(backlog ? draftLaterTickets(backlog, rows) : [])],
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

function draftLaterTickets(backlog: OpenBacklog, rows: Step[]): StepDraft[] {
  const known = matchTickets(backlog, rows, { tickets: [], passages: [] })
  if (known.size === 0) return []
  // Dates and priorities may put a ticket from the end of the file before the others.
  const last = backlog.steps.findLastIndex((ticket) => known.has(ticket))
  const lastLine = Math.max(...[...known.keys()].map(({ line = 0 }) => line))
  for (const ticket of backlog.steps.slice(0, last))
    if (!known.has(ticket) && (ticket.line ?? 0) <= lastLine) known.set(ticket, { isGuess: false })
  const existing = { ids: rows.map(({ id }) => id), formerIds: [], isCounted: false }
  return [...draftNewRows(backlog, known, existing, () => {}).values()]
}
