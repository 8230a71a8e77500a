import { z } from 'zod'

export const deviceNames = ['desktop', 'tablet', 'phone'] as const
export type Device = (typeof deviceNames)[number]

const words = z.string().min(1)

const target = z
  .strictObject({
    role: words.optional(),
    /** The whole accessible name. */
    name: words.optional(),
    css: words.optional(),
    /** A part of its text. */
    text: words.optional(),
    /** The row or box that holds it. */
    within: z.strictObject({ css: words, text: words.optional() }).optional(),
    /** Which of several that are alike, from 0. */
    nth: z.int().nonnegative().optional(),
    /** Selectors of the frames around it, outermost first. */
    frames: z.array(words).optional(),
  })
  .refine(({ role, css, text }) => role ?? css ?? text, 'needs a role, css or text')
/** An element, as data: nothing in a replay is run as code. */
export type ElementTarget = z.infer<typeof target>

export const faultKinds = [
  'crash',
  'server-error',
  'error',
  'blank',
  'dead-link',
  'dead-asset',
  'junk',
  'overflow',
  'axe',
] as const

export const elementStates = ['checked', 'unchecked', 'enabled', 'disabled', 'visible', 'absent'] as const

export const assertionSchema = z.discriminatedUnion('that', [
  z.strictObject({ that: z.literal('shows'), text: words, target: target.optional() }),
  z.strictObject({ that: z.literal('hides'), text: words, target: target.optional() }),
  z.strictObject({ that: z.literal('count'), text: words, times: z.int().positive(), target: target.optional() }),
  z.strictObject({ that: z.literal('value'), target, text: z.string() }),
  z.strictObject({ that: z.literal('state'), target, is: z.enum(elementStates) }),
  z.strictObject({ that: z.literal('style'), target, property: words, text: words }),
  z.strictObject({ that: z.literal('address'), text: words }),
  z.strictObject({
    that: z.literal('no-fault'),
    kind: z.enum(faultKinds),
    key: z.string(),
    /** Lines in the same kind of element that may mean to say a word such as "undefined". */
    except: z.array(z.string()).optional(),
  }),
])
/** What holds when the app is right. */
export type ReplayAssertion = z.infer<typeof assertionSchema>
export type NoFaultAssertion = Extract<ReplayAssertion, { that: 'no-fault' }>

const answers = {
  /** Answers a `confirm()` with Cancel. */
  dismiss: z.boolean().optional(),
  /** From here on, requests that would change data are never sent. */
  dry: z.boolean().optional(),
}

const step = z.discriminatedUnion('do', [
  z.strictObject({ do: z.literal('open'), path: z.string() }),
  z.strictObject({ do: z.enum(['reload', 'back']) }),
  z.strictObject({ do: z.enum(['click', 'double-click', 'hover']), target, ...answers }),
  z.strictObject({ do: z.enum(['fill', 'type', 'select', 'press']), target, text: z.string(), ...answers }),
  /** If this does not hold, the replay has diverged, and its assertion would mean nothing. */
  z.strictObject({ do: z.literal('see'), assertion: assertionSchema }),
])
export type ReplayStep = z.infer<typeof step>

export const replaySchema = z.strictObject({
  format: z.literal(1),
  title: z.string(),
  device: z.enum(deviceNames).default('desktop'),
  /** Whether it was recorded behind a login. */
  login: z.boolean().optional(),
  steps: z.array(step).refine((steps) => steps[0]?.do === 'open', 'must begin with an "open" step'),
  assertion: assertionSchema,
})
export type QaReplay = z.infer<typeof replaySchema>

/** A replay could not do what it says. That is neither a pass nor a failure. */
export class Diverged extends Error {}

/** A copy of a step, target or assertion with every text in it changed. */
export function withTexts<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value), (_, part) => (typeof part === 'string' ? change(part) : part))
}
