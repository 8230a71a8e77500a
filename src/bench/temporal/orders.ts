import { z } from 'zod'
import { benchmark } from '../../store/benchmark.js'
import { limits, policy, start } from '../../store/events.js'
import { CannotRunError } from '../../support/errors.js'

// All that passes through Temporal, whose server keeps it. No secret may be here, and nothing large.

const text = z.string()
const texts = z.array(text)

const agent = limits
  .omit({ budget: true })
  .extend({ agent: text, command: text, folder: text, name: text, scripted: z.boolean() })
  .extend({ models: texts, args: texts, hosts: texts })
  .partial()

const parcel = z.object({
  /** Where the chain lies on the machine that runs `bench`. */
  path: text,
  key: text,
  start,
  hostTools: z.boolean().optional(),
  /** Absent for a plan that only runs in its own checkout. `entry` is the chain's path in the copy. */
  copy: z.object({ files: text, folders: texts, root: text, entry: text }).optional(),
})
/** A chain, on its way to the workers. */
export type Parcel = z.infer<typeof parcel>

export const order = z.object({
  benchmark: z.string().regex(/^[\w-]+$/),
  /** Differs for each `tieoff bench` command, so that a worker looks at the agent and its surroundings anew. */
  launch: text,
  /** A git remote, or the path of the benchmark's store. */
  storage: text,
  /** How often `bench` has taken this attempt up. */
  sitting: z.number(),
  planned: benchmark.shape.attempts.element,
  policy,
  agent,
  parcel,
  /** How many of its lead's events a new fork shares. */
  forksAt: z.number().optional(),
  out: text,
  /** The places that hold answers on the machine that runs `bench`. A worker may see the same disks. */
  answers: texts,
  hide: texts,
  lend: texts,
})
/** An attempt, as the workers are told of it. */
export type Order = z.infer<typeof order>

export const turn = z.object({
  /** Counts the activities of a sitting, from 1. */
  number: z.number(),
  /** How many events the journal had when the turn was asked for. */
  since: z.number().optional(),
  /** How often the agent may be called. Absent where no budget has to be kept. */
  calls: z.number().optional(),
  /** The workers' state folders. They hold answers, and two workers may share a machine. */
  hide: texts,
})
export type Turn = z.infer<typeof turn>

const failure = { error: text.optional(), isInput: z.boolean().optional() }

export const outcome = z.object({ ...failure, warnings: texts.default([]) })
/** What became of a turn. Its events are in the storage. */
export type Outcome = z.infer<typeof outcome>

export const question = z.object({ agent, lend: texts, storage: text.optional() })
export type Question = z.infer<typeof question>

const entrant = z.object({
  record: benchmark.shape.agents.unwrap().element,
  model: text.nullable(),
  scripted: z.boolean(),
  lent: texts,
  isOpaque: z.boolean().optional(),
})

export const answer = z.object({ ...failure, entrants: z.array(entrant).default([]) })
export type Answer = z.infer<typeof answer>

export function parsed<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value)
  if (!error) return data
  throw new CannotRunError(
    `The worker and \`tieoff bench\` do not understand each other. Install the same tieoff on both.\n${z.prettifyError(error)}`,
  )
}
