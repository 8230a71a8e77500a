import { z } from 'zod'
import { text, texts, tree } from './fields.js'

export const startSchema = z.object({
  /** The checkout as it stood, without sealed and copied files. */
  tree,
  /** Absent in a repository with no commit yet. */
  head: text.optional(),
  /** Ignore rules, by the folder that they apply to. */
  ignores: z.record(text, text),
  submodules: texts,
  /** The store's entries for the sealed test files as HEAD has them. */
  committed: z.record(text, text),
})
export type Start = z.infer<typeof startSchema>

export const originSchema = z.object({
  /** HEAD, or a commit of the uncommitted edits on top of it. */
  commit: text.optional(),
  /** The paths that were uncommitted. */
  edits: texts,
})
/** Where the result branch begins. */
export type Origin = z.infer<typeof originSchema>

export const commitStyleSchema = z.object({
  /** Whether subjects begin with a type, as in `fix: …`. */
  isConventional: z.boolean(),
  /** How their first word begins. Absent where the log shows no habit. */
  firstLetter: z.enum(['capital', 'lower']).optional(),
  /** How they begin with a ticket's key, for which `KEY` stands, as in `[KEY] `. */
  ticketPrefix: text.optional(),
})
/** How a project writes the subjects of its commits. */
export type CommitStyle = z.infer<typeof commitStyleSchema>
