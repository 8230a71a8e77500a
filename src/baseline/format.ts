import { z } from 'zod'
import { expectationSchema } from '../masks/index.js'

const inside = z.string().refine((path) => !path.startsWith('/') && !path.split('/').includes('..'))
const content = z.object({ path: inside, text: z.string(), encoding: z.enum(['utf8', 'base64']) })
export type StoredFile = z.infer<typeof content>

const request = z.object({
  name: z.string(),
  /** What later requests call it, to use its response. */
  label: z.string().optional(),
  method: z.string(),
  path: z.string().startsWith('/'),
  headers: z.array(z.tuple([z.string(), z.string()])),
  body: z.string().optional(),
})
export type RecordedRequest = z.infer<typeof request>

const program = z.object({
  /** A program and its arguments. With `requests` it starts the app; with none, one of the plan's services is the app. */
  command: z.array(z.string()),
  /** Files of the project that are put back as they were before it runs. */
  sealed: z.array(content),
})

const spec = program.extend({
  /** The folder to run it in. */
  dir: inside,
  /** One case each. */
  inputs: z.array(content).optional(),
  /** Paths or globs of the files that the command writes. */
  files: z.array(inside),
  requests: z.array(request).optional(),
  service: z.string().optional(),
  skippedHeaders: z.array(z.string()).optional(),
  /** Set when a crash may have been recorded on purpose. */
  allowsErrors: z.boolean().optional(),
  masks: z.array(z.string()),
  /** The reference of a differential check: this command, or the same one, on this commit or on the start tree. */
  against: z.object({ commit: z.string().optional(), ...program.partial().shape }).optional(),
  /** The least that the reference's time, divided by the candidate's, may be. */
  faster: z.number().positive().optional(),
})
/** How to run a baseline's cases. */
export type BaselineSpec = z.infer<typeof spec>

export const baselineSchema = spec.extend({ format: z.literal(1), cases: z.array(expectationSchema).min(1) })
export type Baseline = z.infer<typeof baselineSchema>
