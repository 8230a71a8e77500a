import { hashOf } from '../../support/index.js'
import type { OpenBacklog, Ticket } from '../backlogs/read-backlog.js'
import { readOutline } from '../markdown/outline.js'
import { plainWordsOf, splitRequest } from '../steps/request-parts.js'

/** What `init` has put into a plan. It lets a later `init` know a ticket whose row has been reworded or removed. */
export interface TicketRecord {
  /** `id` is that of the ticket's row when it was written. */
  tickets: { id: string; key: string }[]
  /** The keys of passages of context. */
  passages: string[]
}

const label = 'tieoff init has read:'

export const passageKey = (text: string) => hashOf(plainWordsOf(text)).slice(0, 6)

/** Stays the same when the ticket's details are edited, or its position changes. */
export function ticketKey({ id, request, hasLastingId, identity }: Ticket): string {
  if (identity) return passageKey(identity)
  const { title, place } = splitRequest(request)
  return passageKey([hasLastingId ? id : '', title, ...place].join(' '))
}

export function recordOfBacklog({ steps, context }: OpenBacklog): TicketRecord {
  return {
    tickets: steps.map((ticket) => ({ id: ticket.id, key: ticketKey(ticket) })),
    passages: [...context, ...new Set(steps.flatMap(({ notes }) => notes))].map(passageKey),
  }
}

/** A comment on one line, or nothing for an empty record. */
export function writeTicketRecord({ tickets, passages }: TicketRecord): string {
  const entries = [...tickets.map(({ id, key }) => `${encodeURIComponent(id)}=${key}`), ...new Set(passages)]
  return entries.length > 0 ? `<!-- ${label} ${entries.join(' ')} -->` : ''
}

export function readTicketRecord(planText: string): TicketRecord {
  // A ticket's own text is fenced if it holds a comment, and must not pass for a record.
  const unfenced = readOutline(planText.split('\n')).lines.flatMap(({ text, within }) =>
    within === 'code' ? [] : text,
  )
  const comments = [...unfenced.join('\n').matchAll(new RegExp(`<!--\\s*${label}([^>]*)-->`, 'g'))]
  const entries = comments.flatMap(([, list = '']) => list.split(/\s+/))
  return {
    tickets: [...new URLSearchParams(entries.filter((entry) => entry.includes('=')).join('&'))].map(([id, key]) => ({
      id,
      key,
    })),
    passages: entries.filter((entry) => /^\w+$/.test(entry)),
  }
}
