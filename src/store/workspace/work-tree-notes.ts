import { z } from 'zod'

/** Where an excluded file came from, if nobody wrote it in the work at hand. */
export const fileOrigin = z.enum(['setup', 'set-aside', 'store'])
export type FileOrigin = z.infer<typeof fileOrigin>

/** What a snapshot needs to know about the last restore. It is on disk, because the process may be killed. */
export const workTreeNotes = z.object({
  tree: z.string().optional(),
  /** Files that were sealed after the run began. They are kept out of that tree, and put back into each snapshot. */
  sealed: z.record(z.string(), z.string()).default({}),
  /** Files of that tree which no accepted step has committed, so that a new rule can still ignore them. */
  uncommitted: z.array(z.string()).default([]),
  /** What `setup` left at a path, and what was there before. */
  byproducts: z.record(z.string(), z.object({ made: z.string().optional(), was: z.string().optional() })),
  /** Where excluded files came from, for as long as nobody writes to them. */
  origins: z.record(z.string(), z.object({ stamp: z.string(), origin: fileOrigin })).default({}),
})

/** Taking an ignore rule away does not turn these into work. */
export const exclusionReasons = {
  setup: 'was made by setup',
  'set-aside': 'was left by work that was set aside',
  store: undefined,
}
