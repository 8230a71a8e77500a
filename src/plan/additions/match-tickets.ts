import { groupBy } from '../../support/index.js'
import { requestWithoutAnswers } from '../answers/request.js'
import type { OpenBacklog, Ticket } from '../backlogs/read-backlog.js'
import type { Step } from '../chain.js'
import { splitRequest } from '../steps/request-parts.js'
import { areVariants, coverage, type Wording, wordingOf } from './likeness.js'
import { findRegroupedTickets } from './regrouped-tickets.js'
import { type TicketRecord, ticketKey } from './ticket-record.js'

export interface KnownTicket {
  /** Absent if its row has been removed, or changed beyond recognition. */
  row?: Step
  /** Whether only a likeness of words or ids says so. */
  isGuess: boolean
}

interface Described<T> {
  item: T
  title: Wording
  place: Wording
  own: string
}

/** Finds the tickets that a plan has already. The surest evidence is used first, and a row stands for one ticket unless it quotes more. */
export function matchTickets(backlog: OpenBacklog, steps: Step[], record: TicketRecord): Map<Ticket, KnownTicket> {
  const tickets = backlog.steps.map(describe)
  const freeRows = new Set(steps.map(describe))
  const known = new Map<Ticket, KnownTicket>()
  const unknown = () => tickets.filter(({ item }) => !known.has(item))
  const pair = (ticket: Described<Ticket>, row: Described<Step> | undefined, isGuess: boolean) => {
    known.set(ticket.item, { row: row?.item, isGuess })
    if (row) freeRows.delete(row)
  }
  const match = (isGuess: boolean, score: (ticket: Described<Ticket>, row: Described<Step>) => number | boolean) => {
    for (const { ticket, row } of bestPairs(unknown(), [...freeRows], score))
      if (!known.has(ticket.item) && freeRows.has(row)) pair(ticket, row, isGuess)
  }
  const recordedIds = new Set(record.tickets.map(({ id }) => id))
  const entries = groupBy(record.tickets, ({ key }) => key)
  const keys = new Map(backlog.steps.map((ticket) => [ticket, ticketKey(ticket)]))
  const entriesOf = (ticket: Ticket) => entries.get(keys.get(ticket) ?? '') ?? []

  // Two tickets may both be called "Update the docs". Their ids or their headings tell them apart.
  const areOtherTickets = (ticket: Described<Ticket>, row: Described<Step>) => {
    // A subtask's number names its group already.
    if (ticket.item.id === row.item.id && row.item.id.includes('.') && ticket.own === row.own) return false
    const hasNewId = ticket.item.hasLastingId && ticket.item.id !== row.item.id && entriesOf(ticket.item).length === 0
    return (hasNewId && recordedIds.has(row.item.id)) || isOtherPlace(ticket.place, row.place)
  }
  match(false, (ticket, row) => {
    if (ticket.own !== row.own && !isSameTitle(ticket.title, row.title)) return false
    const hasSameId = ticket.item.id === row.item.id
    if (areOtherTickets(ticket, row)) return false
    return 1 + Number(hasSameId) + 2 * Number(ticket.own === row.own)
  })
  const unrecorded = unknown().filter(({ item }) => entriesOf(item).length === 0)
  const regrouped = findRegroupedTickets(
    unrecorded.map(({ item }) => item),
    [...freeRows].map(({ item }) => item),
  )
  for (const [ticket, row] of regrouped) known.set(ticket, { row, isGuess: true })
  const shared = new Set(regrouped.values())
  for (const row of freeRows) if (shared.has(row.item)) freeRows.delete(row)
  const finished = new Set(backlog.finished.map((request) => wordingOf(splitRequest(request).title).words.join(' ')))
  for (const row of freeRows) if (finished.has(row.title.words.join(' '))) freeRows.delete(row)

  for (const ticket of known.keys()) entriesOf(ticket).shift()
  const recorded = new Map(
    unknown().flatMap((ticket) =>
      entriesOf(ticket.item)
        .splice(0, 1)
        .map(({ id }) => [ticket, id] as const),
    ),
  )
  match(false, (ticket, row) => {
    const likeness = recorded.has(ticket) ? coverage(ticket.title, row.title) : 0
    return (likeness >= 0.5 ? likeness : 0) + (recorded.get(ticket) === row.item.id ? 0.4 : 0)
  })
  for (const ticket of recorded.keys()) if (!known.has(ticket.item)) pair(ticket, undefined, false)

  // An anchor is a known ticket that has its row's id. If all known tickets are anchors, the ids have not shifted.
  const sure = [...known].filter(([, { row }]) => row)
  const anchors = sure
    .filter(([ticket, { row }]) => ticket.id === row?.id)
    .map(([ticket]) => backlog.steps.indexOf(ticket))
  const idsAgree = anchors.length > 0 && anchors.length === sure.length
  match(true, (ticket, row) => {
    const [covered, covers] = [coverage(ticket.title, row.title), coverage(row.title, ticket.title)]
    const hasSameId = ticket.item.id === row.item.id
    if (hasSameId && ticket.item.hasLastingId && (idsAgree || covered >= 0.5)) return 3
    if (areOtherTickets(ticket, row)) return false
    // Such a row came from another ticket, unless the backlog has only been corrected.
    if (recordedIds.has(row.item.id)) return Math.min(covered, covers) >= 0.8 && covered + covers
    const isAboveAnchor = hasSameId && idsAgree && backlog.steps.indexOf(ticket.item) < Math.max(...anchors)
    const isInItsPlace = hasSameId && (covered >= 0.5 || (isAboveAnchor && !areVariants(ticket.title, row.title)))
    return (isInItsPlace || covered >= 0.75) && 0.1 + covered + covers + Number(hasSameId) / 2
  })
  return known
}

function describe<T extends { request: string }>(item: T): Described<T> {
  const { title, own, place } = splitRequest(requestWithoutAnswers(item.request))
  return { item, own, title: wordingOf(title), place: wordingOf(place.join(' ')) }
}

function isSameTitle({ words }: Wording, other: Wording): boolean {
  return words.length > 0 && words.length === other.words.length && words.every((word, at) => word === other.words[at])
}

function isOtherPlace(a: Wording, b: Wording): boolean {
  return a.subject.length > 0 && b.subject.length > 0 && Math.max(coverage(a, b), coverage(b, a)) < 0.6
}

/** The pairs that score above zero, the highest first. */
function bestPairs<T, R>(tickets: T[], rows: R[], scoreOf: (ticket: T, row: R) => number | boolean) {
  const pairs: { ticket: T; row: R; score: number }[] = []
  for (const ticket of tickets) {
    for (const row of rows) {
      const score = Number(scoreOf(ticket, row))
      if (score > 0) pairs.push({ ticket, row, score })
    }
  }
  return pairs.sort((a, b) => b.score - a.score)
}
