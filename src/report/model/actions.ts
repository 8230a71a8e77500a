// What a person can ask for on the review page. A form's fields are these, so every value is text.

import { z } from 'zod'

const run = z.string()
/** Names what the page showed. The action is refused if that has changed since. */
const seen = z.string()
const onStep = { run, step: z.string(), seen }
const text = z.string()

export const reviewActionSchema = z.discriminatedUnion('action', [
  z.object({ action: z.literal('approve'), ...onStep }),
  z.object({ action: z.literal('reject'), ...onStep, text }),
  /** Answers the working agent. */
  z.object({ action: z.literal('answer'), ...onStep, text }),
  z.object({ action: z.literal('open-app'), ...onStep }),
  z.object({ action: z.literal('close-app'), run, step: z.string() }),
  z.object({ action: z.literal('pin'), run, id: z.string(), seen, result: z.enum(['before', 'after']) }),
  /** Answers the examiner. `reply` is an option's number, `any`, `expect` or `words`, and the last two take `text`. */
  z.object({ action: z.literal('reply'), id: z.string(), seen, reply: z.string(), text: text.default('') }),
  z.object({ action: z.literal('resume'), run }),
  z.object({ action: z.literal('take'), run, seen, withTests: z.literal('on').optional() }),
])

export type ReviewAction = z.infer<typeof reviewActionSchema>

/** The server's answer to an action. */
export interface ActionResult {
  isDone: boolean
  /** One or two sentences for the person. */
  message: string
}
