import { join } from 'node:path'
import { z } from 'zod'
import { limitsSchema, policySchema } from './journal/policy.js'
import { startSchema } from './journal/start.js'

const text = z.string()

const chain = z.object({
  id: text,
  /** Chains of one repository are not independent, so intervals are clustered by it. */
  repository: text,
  /** Its folder or plan, from the benchmark's folder. */
  path: text.optional(),
  steps: z.array(text).optional(),
  start: startSchema.optional(),
  /** The developers' tree after each step, in the benchmark's store. Absent for a chain without reference solutions. */
  references: z.record(text, text).optional(),
  /** A hash of its requests, checks and settings. */
  key: text.optional(),
  /** Present for a Harbor task. */
  task: z
    .object({
      /** Whether it ran on this machine's tools, and not in its image. */
      hostTools: z.boolean(),
      /** Whether an attempt's reward is the mean of its steps', or the last one's. */
      strategy: z.enum(['mean', 'final']),
      /** Whether each verifier checks the earlier steps too. */
      cumulative: z.boolean().optional(),
    })
    .optional(),
})
export type BenchmarkChain = z.infer<typeof chain>

const agent = z.object({
  /** As the attempts name it. */
  name: text,
  /** `oracle` or `nop`, a command of the user's, or an agent's CLI. */
  kind: z.enum(['built-in', 'command', 'cli']),
  /** What its program said, or a hash of a command's script. Each launch records it again. */
  version: text.nullable(),
  /** Whether it can go on with a conversation. If not, a repair is a new call with the request and the feedback. */
  resumes: z.boolean(),
  /** Those that were set for it. Each launch records the limits in force. */
  limits: limitsSchema.partial(),
  /** The hosts that it may reach. */
  hosts: z.array(text),
  /** A hash of its command, arguments and limits. */
  key: text,
})
export type BenchmarkAgent = z.infer<typeof agent>

const attempt = z.object({
  /** The name of its folder. */
  id: text,
  chain: text,
  agent: text,
  model: text.nullable(),
  arm: text,
  /** From 1. Arms are paired by chain, agent, model and this number. */
  attempt: z.number().int().positive(),
  /** Set unless a model is known to be behind the agent: its score must not be presented as a model's. */
  scripted: z.boolean().optional(),
  /** The attempt whose past it shares, up to the first failure. Its journal is a fork of that one's. */
  forks: text.optional(),
  /** Why it could not begin. */
  error: text.optional(),
})
export type PlannedAttempt = z.infer<typeof attempt>

export const benchmarkSchema = z.object({
  format: z.literal(1),
  /** Names the benchmark's workspaces and caches in the state folder, wherever its own folder is moved. */
  id: z
    .string()
    .regex(/^[\w-]+$/)
    .optional(),
  chains: z.array(chain),
  agents: z.array(agent).optional(),
  arms: z.array(z.object({ name: text, policy: policySchema })).optional(),
  /** Every attempt that was asked for. One that has not begun has no journal yet. */
  attempts: z.array(attempt),
})
/** What a benchmark consists of. Its results are in the attempts' journals. */
export type Benchmark = z.infer<typeof benchmarkSchema>

export const benchmarkFile = (folder: string) => join(folder, 'benchmark.json')
export const attemptsFolder = (folder: string) => join(folder, 'attempts')
export const attemptFolder = (folder: string, id: string) => join(attemptsFolder(folder), id)
/** One store holds the trees of every attempt. */
export const benchmarkStoreFolder = (folder: string) => join(folder, 'store')
