import type { OpenBacklog, Ticket } from '../backlogs/read-backlog.js'
import { StepIds } from '../steps/ids.js'
import { stepLinks } from '../steps/links.js'
import type { StepDraft } from '../write-plan.js'
import type { KnownTicket } from './match-tickets.js'

/** The plan's rows, as far as new ones depend on them. */
export interface ExistingRows {
  /** In row order. */
  ids: string[]
  /** Ids that rows once had. Runs and sealed folders may still know them. */
  formerIds: string[]
  /** Whether steps are numbered by their rows, for want of a column of ids. */
  isCounted: boolean
}

/** The tickets that the plan lacks, with ids that are free there and with links to its rows. */
export function draftNewRows(
  backlog: OpenBacklog,
  known: Map<Ticket, KnownTicket>,
  rows: ExistingRows,
  warn: (message: string) => void,
): Map<Ticket, StepDraft> {
  const fresh = backlog.steps.filter((ticket) => !known.has(ticket))
  const newIds = chooseIds(fresh, rows)
  const oldIds = new Map([...known].map(([ticket, { row }]) => [ticket.id, row?.id]))
  const draft = (ticket: Ticket): StepDraft => {
    const id = newIds.get(ticket.id) ?? ticket.id
    const needed = ticket.buildsOn.flatMap((other) => {
      const found = newIds.get(other) ?? oldIds.get(other)
      if (found === undefined)
        warn(`Step ${id} depends on ticket ${other}, whose row was not found. That link is left out.`)
      return found ?? []
    })
    // The plan's own order has replaced the backlog's, so what follows an old ticket follows the last row.
    const lastRow = rows.ids.slice(-1)
    const after = (ticket.after ?? []).flatMap((other) => newIds.get(other) ?? lastRow)
    const isFirst = backlog.isOrdered && ticket === backlog.steps[0]
    return { id, request: ticket.request, ...stepLinks(needed, isFirst ? lastRow : after) }
  }
  return new Map(fresh.map((ticket) => [ticket, draft(ticket)]))
}

/** From each ticket's id in the backlog to its id in the plan. */
function chooseIds(tickets: Ticket[], { ids, formerIds, isCounted }: ExistingRows): Map<string, string> {
  if (isCounted) return new Map(tickets.map(({ id }, index) => [id, String(ids.length + index + 1)]))
  const used = [...ids, ...formerIds]
  const usedIds = new StepIds(used)
  const keepsId = ({ id, hasLastingId }: Ticket) =>
    usedIds.find(id) === undefined && (hasLastingId || used.length === 0 || id.includes('.'))
  const kept = tickets.filter(keepsId).map(({ id }) => id)
  let highest = [...used, ...kept].reduce((most, id) => Math.max(most, /^\d{1,9}$/.test(id) ? Number(id) : 0), 0)
  return new Map(tickets.map((ticket) => [ticket.id, keepsId(ticket) ? ticket.id : String(++highest)]))
}
