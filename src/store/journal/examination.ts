import { z } from 'zod'
import { text } from './fields.js'

export const probeSchema = z.object({
  command: text,
  /** What the examiner thinks that the step will do to the result. It only orders the report. */
  expects: z.enum(['change', 'same']).optional(),
})
/** An input with no expected value, which is run before and after a step. */
export type Probe = z.infer<typeof probeSchema>

export const questionSchema = z.object({
  /** Follows from the step and from all that is asked, so an id never stands for a question that the person has not read. */
  id: text,
  step: text,
  text,
  command: text,
  /** The outcome on the code that was examined, with what varies masked. */
  today: text,
  /** Two or three whole outcomes, in an order that says nothing of the examiner's guess. */
  options: z.array(text),
})
/** A point at which a request is open, as one input and the outcomes that sound implementations could give. */
export type Question = z.infer<typeof questionSchema>

/** A question that has become no check. A person may have answered it in `words`. */
export const openQuestionSchema = questionSchema.extend({ words: text.optional() })
export type OpenQuestion = z.infer<typeof openQuestionSchema>

export const comparisonSchema = probeSchema.extend({
  /** The step that the probe or question was written for. */
  owner: text,
  /** Set when the input is that of an open question. */
  questionId: text.optional(),
  /** The outcomes, with what varies masked. */
  before: text,
  after: text,
  /** Whether they differ by more than noise. */
  isChanged: z.boolean(),
  /** On which of the two trees the command exited with an error or did not end. */
  failed: z.enum(['before', 'after', 'both']).optional(),
  /** Why `after` is not a whole, steady outcome, and so cannot become a check. */
  whyUnusable: text.optional(),
})
/** What one input gave before and after a step. */
export type ProbeComparison = z.infer<typeof comparisonSchema>
