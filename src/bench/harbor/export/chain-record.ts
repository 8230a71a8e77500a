import { z } from 'zod'
import type { Chain } from '../../../plan/index.js'
import { startSchema } from '../../../store/index.js'

/** The parts of an exported task's `tests` folder. */
export const testParts = {
  record: 'chain.json',
  start: 'start.pack',
  checks: 'checks',
  grader: 'tieoff',
} as const

/** Where the bundled grader lies, in this package and in a task. Its assets are found from there. */
export const graderFile = 'dist/verifier/main.mjs'

export const chainRecord = z.object({
  /** The name of the folder that trees are graded in. */
  folder: z.string(),
  // Only the grader that was exported with it ever reads it.
  chain: z.custom<Chain>((value) => typeof value === 'object' && value !== null),
  /** Each step's name in the task, by its id. */
  names: z.record(z.string(), z.string()),
  start: startSchema,
  /** The sealed files by the paths that the plan gives, as the store's entries. */
  sealed: z.record(z.string(), z.string()),
  /** Where each blob lies under `checks`. */
  blobs: z.record(z.string(), z.string()),
  surface: z.array(z.string()),
  isPinned: z.boolean(),
  /** Files that the reference solutions add, although the ignore rules cover them. */
  unignored: z.array(z.string()),
})
/** All that the verifier knows of a chain. It holds no solution. */
export type ChainRecord = z.infer<typeof chainRecord>
