import { z } from 'zod'
import { benchmarkSchema, limitsSchema, policySchema, startSchema } from '../../store/index.js'
import { CannotRunError } from '../../support/index.js'

// All that passes through Temporal, whose server keeps it. No secret may be here, and nothing large.
// Workers of every version read these fields, so their names must not change.

const text = z.string()
const texts = z.array(text)

const agent = limitsSchema
  .omit({ budget: true })
  .extend({ agent: text, command: text, folder: text, name: text, scripted: z.boolean() })
  .extend({ models: texts, args: texts, hosts: texts })
  .partial()

const chainBundle = z.object({
  /** Where the chain lies on the machine that runs `bench`. */
  path: text,
  key: text,
  start: startSchema,
  hostTools: z.boolean().optional(),
  /** Absent for a plan that only runs in its own checkout. `entry` is the chain's path in the copy. */
  copy: z.object({ files: text, folders: texts, root: text, entry: text }).optional(),
})
/** What a worker needs to read a chain from the storage. */
export type ChainBundle = z.infer<typeof chainBundle>

export const workflowInput = z.object({
  benchmark: z.string().regex(/^[\w-]+$/),
  /** Differs for each `tieoff bench` command, so that a worker looks at the agent and its surroundings anew. */
  launch: text,
  /** A git remote, or the path of the benchmark's store. */
  storage: text,
  /** The attempt's epoch: how often `tieoff bench` has opened it. */
  sitting: z.number(),
  planned: benchmarkSchema.shape.attempts.element,
  policy: policySchema,
  agent,
  parcel: chainBundle,
  /** How many of its lead's events a new fork shares. */
  forksAt: z.number().optional(),
  out: text,
  /** The paths that hold answers on the machine that runs `bench`. A worker may see the same disks. */
  answers: texts,
  hide: texts,
  lend: texts,
})
/** An attempt, as the workers are told of it. */
export type WorkflowInput = z.infer<typeof workflowInput>

export const activityInput = z.object({
  /** Counts the activities of an epoch, from 1. */
  number: z.number(),
  /** How many events the journal had when the activity was asked for. */
  since: z.number().optional(),
  /** How often the agent may be called. Absent where no budget has to be kept. */
  calls: z.number().optional(),
  /** The workers' state folders. They hold answers, and two workers may share a machine. */
  hide: texts,
})
export type ActivityInput = z.infer<typeof activityInput>

const failure = { error: text.optional(), isInput: z.boolean().optional() }

export const activityResult = z.object({ ...failure, warnings: texts.default([]) })
/** What became of an activity. Its events are in the storage. */
export type ActivityResult = z.infer<typeof activityResult>

export const agentQuery = z.object({ agent, lend: texts, storage: text.optional() })
export type AgentQuery = z.infer<typeof agentQuery>

const inspectedAgent = z.object({
  record: benchmarkSchema.shape.agents.unwrap().element,
  model: text.nullable(),
  scripted: z.boolean(),
  lent: texts,
  isOpaque: z.boolean().optional(),
})

export const agentQueryResult = z.object({ ...failure, entrants: z.array(inspectedAgent).default([]) })
export type AgentQueryResult = z.infer<typeof agentQueryResult>

export function parseMessage<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value)
  if (!error) return data
  throw new CannotRunError(
    `The worker and \`tieoff bench\` do not understand each other. Install the same tieoff on both.\n${z.prettifyError(error)}`,
  )
}
