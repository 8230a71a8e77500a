import { join } from 'node:path'
import { z } from 'zod'

const text = z.string()

const chain = z.object({
  id: text,
  /** Chains of one repository are not independent, so intervals are clustered by it. */
  repository: text,
})

const attempt = z.object({
  /** The name of its folder. */
  id: text,
  chain: text,
  agent: text,
  model: text.nullable(),
  arm: text,
  /** From 1. Arms are paired by chain, agent, model and this number. */
  attempt: z.number().int().positive(),
})
export type PlannedAttempt = z.infer<typeof attempt>

export const benchmark = z.object({
  format: z.literal(1),
  chains: z.array(chain),
  /** Every attempt that was asked for. One that has not begun has no journal yet. */
  attempts: z.array(attempt),
})
/** What a benchmark consists of. Its results are in the attempts' journals. */
export type Benchmark = z.infer<typeof benchmark>

export const benchmarkIn = (folder: string) => join(folder, 'benchmark.json')
export const attemptIn = (folder: string, id: string) => join(folder, 'attempts', id)
