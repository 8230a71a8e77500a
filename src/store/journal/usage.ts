import { z } from 'zod'

const amount = z.number().nonnegative().optional()

export const tokenUsageSchema = z.object({
  /** Input tokens that were neither read from a cache nor written to one. */
  input: amount,
  cacheRead: amount,
  cacheWrite: amount,
  /** Reasoning tokens included. */
  output: amount,
  calls: amount,
  /** In US dollars. */
  cost: amount,
})
/** What some model calls used. A field that the agent does not report is absent, never 0. */
export type Usage = z.infer<typeof tokenUsageSchema>

export const pricesSchema = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
})
/** US dollars for a million tokens. */
export type Prices = z.infer<typeof pricesSchema>

const fields = tokenUsageSchema.keyof().options
const kinds = pricesSchema.keyof().options

export function addUsage(a: Usage, b: Usage): Usage {
  const sum = { ...a }
  for (const field of fields) {
    if (b[field] !== undefined) sum[field] = (a[field] ?? 0) + b[field]
  }
  return sum
}

/** By the user's prices if they gave any, else as the agent reported it. */
export function costOf(used: Usage, given: Prices | undefined): number | undefined {
  if (!given || (used.input === undefined && used.output === undefined)) return used.cost
  return kinds.reduce((sum, kind) => sum + ((used[kind] ?? 0) * given[kind]) / 1e6, 0)
}
