import { readMarks } from '../backlogs/markdown/marks.js'
import type { Ticket } from '../backlogs/read-backlog.js'
import type { Step } from '../chain.js'
import { plainWordsOf, splitRequest } from '../steps/request-parts.js'

const keyOf = (head: string) => plainWordsOf(readMarks(head).title).join(' ')

/**
 * A plan may have been written from another reading of the same backlog. A ticket is then the group that some rows stood
 * under, or a heading, a numbered subtask or a box inside one row.
 */
export function findRegroupedTickets(tickets: Ticket[], rows: Step[]): Map<Ticket, Step> {
  const rowsByKey = new Map<string, Step>()
  for (const row of rows) for (const key of keysIn(row)) rowsByKey.set(key, row)
  const found = new Map<Ticket, Step>()
  for (const ticket of tickets) {
    const { title, place } = splitRequest(ticket.request)
    const key = keyOf(title)
    // An id stays in the title once a task without one has been added.
    const keys = [key, ...place.map((group) => `${keyOf(group)} > ${key}`), readMarks(title).id ? `# ${key}` : '']
    const row = keys.map((each) => each && rowsByKey.get(each)).find(Boolean)
    if (key && row) found.set(ticket, row)
  }
  return found
}

/** An item with no number of its own, such as "Add tests", is the same only under the same group. */
function keysIn({ request }: Step): string[] {
  const { title, place } = splitRequest(request)
  // An item's title is its whole first paragraph, however that is wrapped.
  const unwrapped = request.replace(/\n +(?![ \n#|]|[-*+>] |\d+[.)] |```)/g, ' ')
  const inside = unwrapped.split('\n').flatMap((line, index) => {
    const [mark = ''] = /^\s*(#+|[-*+]|\d+[.)]) +/.exec(line) ?? []
    const head = line.slice(mark.length)
    const { id, isParallel } = readMarks(head)
    if (id) return keyOf(head)
    if (index === 0) return isParallel ? keyOf(head) : []
    return mark ? `${keyOf(title)} > ${keyOf(head)}` : []
  })
  return [`# ${keyOf(title)}`, ...place.map(keyOf), ...inside]
}
