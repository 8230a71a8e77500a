import { addUsage, tokenUsageSchema } from '../../store/index.js'
import type { AgentCall, Usage } from '../agent.js'

const fields = tokenUsageSchema.keyof().options

/** A field is absent from the sum only if it is absent from every part. */
export function sumUsage(parts: Iterable<Usage>): Usage {
  return [...parts].reduce(addUsage, {})
}

/** What `total` holds beyond `counted`. */
export function subtractUsage(total: Usage, counted: Usage): Usage {
  const rest: Usage = {}
  for (const field of fields) {
    if (total[field] !== undefined) rest[field] = Math.max(0, total[field] - (counted[field] ?? 0))
  }
  return rest
}

/** Takes a run's totals so far, from any of its sources and in any order, and emits only what is new. */
export function createUsageEmitter(emit: AgentCall['emit']): (total: Usage) => void {
  let counted: Usage = {}
  return (total) => {
    const usage = subtractUsage(total, counted)
    if (!fields.some((field) => usage[field] || (usage[field] === 0 && counted[field] === undefined))) return
    counted = sumUsage([counted, usage])
    emit({ type: 'usage', usage })
  }
}

/** For a CLI whose totals run on across resumes: its id for a conversation, and the totals that it last gave. */
export interface Conversation {
  id?: string
  total: Usage
}

export function readConversation(text = ''): Conversation {
  const [id, query] = text.split('?')
  const stored = new URLSearchParams(query)
  const total: Usage = {}
  for (const field of fields) if (stored.has(field)) total[field] = Number(stored.get(field))
  return { id: id || undefined, total }
}

export function writeConversation({ id, total }: Conversation): string | undefined {
  const query = fields.flatMap((field) => (total[field] === undefined ? [] : [`${field}=${total[field]}`]))
  return id && query.length > 0 ? `${id}?${query.join('&')}` : id
}
