import { isDeepStrictEqual } from 'node:util'
import { InputError } from '../../support/index.js'
import type { OpenBacklog, Ticket } from '../backlogs/read-backlog.js'
import type { Step } from '../chain.js'
import { readRows } from '../markdown/table.js'
import { PlanTableEditor } from '../markdown/table-editor.js'
import { bareWords } from '../markdown/typed-text.js'
import { type Plan, parsePlan } from '../read-plan.js'
import { withNotes } from '../steps/request-parts.js'
import { placeholderRequest, type StepDraft } from '../write-plan.js'
import { extendInstructions, newPartOf } from './add-instructions.js'
import { insertRows } from './insert-rows.js'
import { type KnownTicket, matchTickets } from './match-tickets.js'
import { draftNewRows } from './new-rows.js'
import { passageKey, readTicketRecord, type TicketRecord, ticketKey, writeTicketRecord } from './ticket-record.js'

export interface PlanAdditions {
  bytes: Buffer
  added: StepDraft[]
  known: Map<Ticket, KnownTicket>
  /** Where the backlog's new context went, if it had any. */
  contextIn?: 'instructions' | 'requests'
  warnings: string[]
}

/** A plan's file with a backlog's new tickets and new context in it. Lines are only inserted. */
export function addTickets(bytes: Buffer, backlog: OpenBacklog, path: string, root: string): PlanAdditions {
  const file = new PlanTableEditor(bytes)
  const read = () => parsePlan(file.text(), path, root, { isLiteral: true })
  const [only, ...others] = read().chain.steps
  if (only?.line && only.request === placeholderRequest && only.checks.length + others.length === 0)
    file.removeRow(only.line)
  const before = read()
  const steps = before.chain.steps.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0))
  const record = readTicketRecord(file.text())
  const known = matchTickets(backlog, steps, record)
  const warnings = describeNewNotes(known, record)

  const table = file.table()
  const isCounted =
    table.header.positions.id === undefined || (steps.length > 0 && readRows(table).every(({ id }) => !bareWords(id)))
  const existing = { ids: steps.map(({ id }) => id), formerIds: record.tickets.map(({ id }) => id), isCounted }
  const drafts = draftNewRows(backlog, known, existing, (message) => warnings.push(message))
  if (drafts.size > 0 && table.header.positions.buildsOn === undefined)
    warnings.push(
      'The table has no "Builds on" column, so each new step builds on the row above. Add one to give only an order.',
    )

  const unread = backlog.context.filter((text) => !record.passages.includes(passageKey(text)))
  const context = unread.map((text) => newPartOf(text, before.chain.settings.instructions ?? '')).filter(Boolean)
  const extension = context.length > 0 ? extendInstructions(file, context.join('\n\n')) : undefined
  const notes = extension ? [] : context
  if (notes.length > 0 && drafts.size === 0)
    warnings.push(
      `The backlog has context that "instructions" lacks. Write that setting as a block under "instructions: |" and repeat this, or add it yourself: ${notes.join(' ')}`,
    )
  if (drafts.size === 0 && !extension) return { bytes, added: [], known, warnings }

  const added = [...drafts.values()].map((step) => ({ ...step, request: withNotes(step.request, notes) }))
  const recordedKeys = new Set(record.tickets.map(({ key }) => key))
  const unrecorded = [...known].filter(([ticket]) => !recordedKeys.has(ticketKey(ticket)))
  const rowIds = [...unrecorded.map(([ticket, { row }]) => [ticket, row] as const), ...drafts]
  const passages = [...unread, ...[...drafts.keys()].flatMap((ticket) => ticket.notes)]
  const tickets = rowIds.map(([ticket, row]) => ({ id: row?.id ?? '', key: ticketKey(ticket) }))
  insertRows(file, added, isCounted, writeTicketRecord({ tickets, passages: passages.map(passageKey) }))
  if (extension) file.insertLines(extension.after, extension.lines)

  refuseOtherReading(before, read(), added, extension ? context : [])
  warnings.push(...describeNewJoins(bytes, file.bytes(), path, root))
  const contextIn = extension ? 'instructions' : notes.length > 0 ? 'requests' : undefined
  return { bytes: file.bytes(), added, known, contextIn, warnings }
}

/** A request that is in the plan is never rewritten, since it may be tuned or merged. */
function describeNewNotes(known: Map<Ticket, KnownTicket>, record: TicketRecord): string[] {
  const lacking = [...known].flatMap(([{ notes }, { row }]) => {
    const isNew = (text: string) =>
      !record.passages.includes(passageKey(text)) && newPartOf(text, row?.request ?? '') !== ''
    return row && notes.some(isNew) ? row.id : []
  })
  if (lacking.length === 0) return []
  return [
    `The backlog has notes under the heading of these steps that their requests lack: ${lacking.join(', ')}. Add them where they still matter.`,
  ]
}

/** A step that is joined with other rows than before has another request, so a run no longer knows it as done. */
function describeNewJoins(before: Buffer, after: Buffer, path: string, root: string): string[] {
  const stepsOf = (bytes: Buffer) => parsePlan(new PlanTableEditor(bytes).text(), path, root).chain.steps
  const requests = new Set(stepsOf(after).map(({ request }) => request))
  return stepsOf(before)
    .filter(({ request }) => !requests.has(request) && request !== placeholderRequest)
    .map(
      ({ id }) =>
        `Step ${id} is now joined with other tasks, so it would be done again. If it is merged, remove its rows.`,
    )
}

function refuseOtherReading(before: Plan, after: Plan, added: StepDraft[], context: string[]): void {
  const now = new Map(after.chain.steps.map((step) => [step.id, step]))
  const isUnchanged = (step: Step) => isDeepStrictEqual({ ...step, line: 0 }, { ...now.get(step.id), line: 0 })
  const lost = added.find(({ id, request }) => now.get(id)?.request !== request)
  const hasContext = context.every((text) => after.chain.settings.instructions?.includes(text))
  if (!lost && hasContext && after.chain.title === before.chain.title && before.chain.steps.every(isUnchanged)) return
  throw new InputError(
    `${before.path} would not read as meant with the new tickets in it, so it is unchanged. Save it as UTF-8, mend what \`tieoff validate --static\` warns of, and try again.`,
  )
}
