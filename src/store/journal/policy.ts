import { z } from 'zod'
import { text } from './fields.js'
import { pricesSchema } from './usage.js'

export const policySchema = z.object({
  feedback: z.enum(['none', 'signal', 'named']),
  repairs: z.number().int().nonnegative(),
  afterFailure: z.enum(['gate', 'carry-on']),
  startFrom: z.enum(['own', 'reference']),
  conversation: z.enum(['new', 'continuous']),
  /** Added to every request. */
  instruction: text.optional(),
})
/** What happens after a verdict. */
export type Policy = z.infer<typeof policySchema>

export const limitsSchema = z.object({
  timeoutMs: z.number(),
  silenceMs: z.number(),
  maxWaitMs: z.number(),
  budget: z.number().optional(),
  prices: pricesSchema.optional(),
})
export type AgentLimits = z.infer<typeof limitsSchema>
