import { z } from 'zod'

export const findingSchema = z.object({
  source: z.enum(['qa', 'audit', 'verify']),
  title: z.string(),
  /** A severity, or an audit's label. */
  label: z.string(),
  /** Only a `defect` has been confirmed. `advice` fails nothing, and `good` is evidence in favour. */
  weight: z.enum(['defect', 'advice', 'good']),
  /** A file, a test or an address. */
  where: z.string().optional(),
  /** The evidence, in the order in which to read it. `isCode` asks for a fixed-width block. */
  facts: z.array(z.object({ name: z.string(), text: z.string(), isCode: z.boolean().optional() })),
  /** A PNG or JPEG, by its path from the folder that holds the journal or `findings.json`. */
  picture: z.string().optional(),
})
/** One thing that browser QA or the test audit has to say, in the one form that reports show. */
export type Finding = z.infer<typeof findingSchema>

export const findingsFile = 'findings.json'

export const findingsSchema = z.object({
  format: z.literal(1),
  title: z.string(),
  /** `blocked` says that something could not be judged, so that a lack of defects is no pass. */
  outcome: z.enum(['passed', 'failed', 'blocked']).optional(),
  /** A sentence each: what was done, what came of it, and what was not judged. */
  summary: z.array(z.string()),
  findings: z.array(findingSchema),
})
/** What `findings.json` holds. */
export type Findings = z.infer<typeof findingsSchema>
