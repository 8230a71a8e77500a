// What a person notes down while reviewing. None of it is a decision, so it is kept beside the journal.

import { z } from 'zod'

export const lineCommentSchema = z.object({
  step: z.string(),
  /** The `firstTree` of the step's work when the comment was written. */
  tree: z.string(),
  path: z.string(),
  side: z.enum(['old', 'new']),
  line: z.number().int().positive(),
  quote: z.string(),
  text: z.string(),
  /** The tab that last wrote it. */
  writer: z.string(),
  isSent: z.boolean().optional(),
})

export type LineComment = z.infer<typeof lineCommentSchema>

/** Each kind of note, by its id. */
export interface ReviewNotes {
  comments: Record<string, LineComment>
  viewed: Record<string, true>
  drafts: Record<string, string>
}
