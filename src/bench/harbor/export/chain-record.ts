import { z } from 'zod'
import { type Chain, isStoredCheck } from '../../../plan/index.js'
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

const storedChain = z.object({ steps: z.array(z.object({ checks: z.array(z.custom(isStoredCheck)) })) })

export const chainRecord = z.object({
  /** The name of the folder that trees are graded in. */
  folder: z.string(),
  // It is not parsed into a copy, which could reorder its keys and so change its hashes.
  chain: z.custom<Chain>((value) => storedChain.safeParse(value).success),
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
