import { z } from 'zod'
import { describeTarget } from '../browser/target.js'
import type { BrowserVisit } from '../browser/visit.js'
import { severities } from '../faults/fault.js'
import {
  assertionSchema,
  Diverged,
  deviceNames,
  type ElementTarget,
  elementStates,
  type ReplayAssertion,
  type ReplayStep,
} from '../replay/format.js'

// The schemas are flat, since not every provider takes unions.

const refField = z.string().optional().describe('a ref from the snapshot, such as e12')
const words = (meaning: string) => z.string().optional().describe(meaning)

const claim = {
  that: z
    .enum(['shows', 'hides', 'count', 'value', 'state', 'style', 'address'])
    .describe(
      'shows, hides, count: text is on the page or in the element, is not, or is there so many times. value: a field holds text. state: the element is `is`. style: its computed CSS `property` is text. address: the address holds text',
    ),
  text: words('whole words and numbers; case and spacing are ignored'),
  ref: refField,
  role: words('with `name`, an element that may not be there'),
  name: words('its whole accessible name'),
  css: words('a selector, for an element with no ref, such as `[contenteditable] b`'),
  times: z.number().optional(),
  is: z.enum(elementStates).optional(),
  property: z.string().optional(),
}
type Claim = z.infer<z.ZodObject<typeof claim>>

const act = z
  .object({
    action: z.enum(['click', 'double-click', 'hover', 'fill', 'type', 'select', 'press', 'open', 'reload', 'back']),
    ref: refField,
    text: words("what to fill or type, an option's label, a key such as Enter or Control+z, or a path to open"),
    dismiss: z.boolean().optional().describe('answer a confirm() with Cancel'),
    note: words('what you will need to remember'),
  })
  .describe('Do one thing on the page.')

export const testerTools = {
  act,
  see: z.object(claim).describe('Check something on the way. If it holds, replays stop unless it holds for them too.'),
  read: z.object({ part: z.number() }).describe('Show another part of a long snapshot.'),
  restart: z.object({ device: z.enum(deviceNames).optional() }).describe('Start again in a new browser.'),
  conclude: z
    .object({
      verdict: z.enum(['met', 'broken']),
      ...claim,
      title: words('if broken: the bug, in one line'),
      severity: z.enum(severities).optional(),
    })
    .describe('End with one assertion that holds here when the app is RIGHT. It is true if met, and false if broken.'),
  advise: z
    .object({ title: z.string(), expected: z.string(), actual: z.string() })
    .describe('Report something that looks wrong but that no assertion can check, and go on.'),
  give_up: z.object({ reason: z.string() }).describe('End because no assertion can check the criterion.'),
}

async function resolveTarget(visit: BrowserVisit, ref: string | undefined, isAsserted = false): Promise<ElementTarget> {
  if (!ref || !/^(f\d+)?e\d+$/.test(ref)) throw new Diverged('Give the ref of an element in the snapshot.')
  return visit.generalise(await describeTarget(visit.page, visit.page.getByRef(ref), isAsserted))
}

export async function resolveStep(visit: BrowserVisit, input: z.infer<typeof act>): Promise<ReplayStep> {
  const { action, ref, text = '', dismiss } = input
  if (action === 'reload' || action === 'back') return { do: action }
  if (action === 'open') return { do: action, path: text }
  const target = await resolveTarget(visit, ref)
  const isPointing = action === 'click' || action === 'double-click' || action === 'hover'
  return isPointing ? { do: action, target, dismiss } : { do: action, target, text, dismiss }
}

export async function resolveAssertion(visit: BrowserVisit, input: Claim): Promise<ReplayAssertion> {
  const { that, text, ref, role, name, css, times, is, property } = input
  const described =
    role || css ? { role: role || undefined, name: name || undefined, css: css || undefined } : undefined
  const target = ref ? await resolveTarget(visit, ref, that !== 'state') : described
  const fields = {
    shows: { text, target },
    hides: { text, target },
    count: { text, target, times },
    value: { text, target },
    state: { target, is },
    style: { text, target, property },
    address: { text },
  }[that]
  // Every page shows a blank.
  const isBlank = that !== 'value' && 'text' in fields && !text?.trim()
  const parsed = assertionSchema.safeParse({ that, ...fields })
  if (isBlank || !parsed.success)
    throw new Diverged(`"${that}" needs ${Object.keys(fields).join(', ').replace('target', 'ref')}.`)
  return parsed.data
}
