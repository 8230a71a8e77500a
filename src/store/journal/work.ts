import { z } from 'zod'
import { text, texts } from './fields.js'

export const changeSummarySchema = z.object({
  files: z.array(
    z.object({ path: text, status: z.enum(['added', 'changed', 'deleted', 'renamed']), from: text.optional() }),
  ),
  /** One that was added has no `from`, and one that was removed has no `to`. An empty version stands for any. */
  dependencies: z.array(z.object({ manifest: text, name: text, from: text.optional(), to: text.optional() })),
  lines: z.object({ additions: z.number(), deletions: z.number() }).optional(),
})
/** The files and dependencies that a piece of work changes. */
export type ChangeSummary = z.infer<typeof changeSummarySchema>

export const staleChecksSchema = z.object({
  /** The hashes of whole checks. */
  checks: texts,
  /** Sealed files, by the paths at which they are graded. */
  files: texts,
  /** Cases of the checks that still hold otherwise. */
  cases: texts,
})
/** What a finished step no longer requires, because the project has moved on since. */
export type StaleChecks = z.infer<typeof staleChecksSchema>

export const leftOutSchema = z.object({
  path: text,
  /** Completes a sentence that begins with the path. */
  reason: text,
  /** The store's entry for it. A secret or large file has none. */
  entry: text.optional(),
  /** A file of the work that imports, reads or starts it. */
  neededBy: text.optional(),
})
/** A file that a step wrote or needs, and that its snapshot lacks. */
export type LeftOut = z.infer<typeof leftOutSchema>
