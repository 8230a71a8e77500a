import { z } from 'zod'
import { openQuestionSchema, probeSchema } from './examination.js'
import { text, texts } from './fields.js'

const checkSource = z.object({
  kind: text,
  name: text,
  /** Who made the check: a person, `tieoff record`, a model whose draft a person accepted, or `tieoff mine`. */
  source: z.enum(['person', 'recording', 'draft', 'history']),
  /** The check as a plan spells it. */
  written: text.optional(),
})
export type CheckSource = z.infer<typeof checkSource>

const outlineStep = z.object({
  id: text,
  request: text,
  buildsOn: texts,
  /** Steps that run before it, and that it does not need. */
  after: texts.optional(),
  foundation: z.boolean(),
  /** What the step asks of a person. */
  tasks: texts,
  prepares: z.boolean(),
  /** The time limit of its rounds, where it has one of its own. */
  timeoutMs: z.number().optional(),
  checks: z.array(checkSource).optional(),
  /** What the step retires. */
  replaces: z.object({ steps: texts, patterns: texts }).optional(),
  /** The commit in the start's history that holds the step's work from an earlier run. */
  mergedAs: text.optional(),
  /** Whether its checks are other than those that accepted that work. */
  hasNewChecks: z.boolean().optional(),
  /** What `tieoff ask` got for it. Neither is a check. */
  probes: z.array(probeSchema).optional(),
  questions: z.array(openQuestionSchema).optional(),
  /** Hashes, to which verdicts and approvals are bound. */
  keys: z.object({
    /** Of the request without its answers, by which the step is known. */
    request: text,
    /** Of its checks and its answers. */
    checks: text,
    /** Where it has answers: what `checks` would be without them, a hash of them all, and one of each that has words. */
    written: text.optional(),
    answers: text.optional(),
    words: texts.optional(),
    /** Under `keeps: behaviour`: its stored probes, and those of the steps before it. */
    probes: text.optional(),
  }),
})
export type OutlineStep = z.infer<typeof outlineStep>

export const outlineSchema = z.object({
  title: text,
  steps: z.array(outlineStep),
  settingsKey: text,
  /** Whether each kept step's new tests are audited. */
  audits: z.boolean().optional(),
  /** Whether the plan's examiner adds probes for each step's work. */
  examines: z.boolean().optional(),
  /** Whether later steps are built provisionally on one whose check names a person. */
  keepsGoing: z.boolean().optional(),
})
/** As much of a chain as the engine decides by. */
export type ChainOutline = z.infer<typeof outlineSchema>
