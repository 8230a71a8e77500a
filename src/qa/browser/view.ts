import type { Frame, Page } from 'playwright-core'
import { z } from 'zod'
import { Diverged } from '../replay/format.js'

const [text, flag] = [z.string(), z.boolean()]

const control = z.object({
  index: z.number(),
  kind: z.enum(['link', 'button', 'check', 'select', 'field']),
  label: text,
  /** A selector for it and its like. */
  shape: text,
  /** Its id, classes and other attributes that hint at its purpose. */
  hints: text,
  href: text,
  /** The text of the list item or table row that it is in. */
  row: text,
  isStruck: flag,
  /** The same for the controls of one form, and -1 outside any. */
  form: z.number(),
  isSubmit: flag,
  isDisabled: flag,
  isMenu: flag,
  type: text,
  value: text,
  isRequired: flag,
  isChecked: flag,
  options: z.array(text),
  chosen: text,
  min: text,
  max: text,
  minlength: text,
  maxlength: text,
  pattern: text,
  placeholder: text,
})
export type Control = z.infer<typeof control> & { frame: Frame }

const leakedValue = z.object({ line: text, shape: text, row: text, isQuoted: flag, isTerm: flag })
/** A place where a word such as `undefined` stands. */
export type LeakedValue = z.infer<typeof leakedValue>

const content = z.object({
  text,
  isHtml: flag,
  headings: z.array(text),
  isBlank: flag,
  isLoading: flag,
  /** The tabs and filters that are switched on. */
  selected: z.array(text),
  /** The texts of the rows that hold a mark. */
  rows: z.array(text),
  /** Those of them that stand twice in one list. */
  doubled: z.array(text),
  junk: z.array(leakedValue),
  overflow: z.object({ pixels: z.number(), shape: text }).optional(),
  /** How often the page has used the browser's storage, and the marks that it has read there. */
  storage: z.object({ reads: z.number(), writes: z.number(), marks: z.array(text) }),
})

/** What a page shows at one moment, frames included. */
export type PageView = z.infer<typeof content> & { url: string; controls: Control[] }

const hangMs = 60_000

/** Evaluates an expression in a page, whose answer is outside data like any other. */
export async function evaluateInPage<T>(frame: Frame | Page, expression: string, schema: z.ZodType<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined
  const hang = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Diverged('The page has stopped responding.')), hangMs)
  })
  try {
    return schema.parse(await Promise.race([frame.evaluate(expression), hang]))
  } finally {
    clearTimeout(timer)
  }
}

const both = z.object({ content, controls: z.array(control) })

export async function readView(page: Page): Promise<PageView> {
  const read = async (frame: Frame) => {
    const seen = await evaluateInPage(frame, '({ content: __tieoff.content(), controls: __tieoff.controls() })', both)
    // Forms are numbered within their frame.
    const offset = 1000 * page.frames().indexOf(frame)
    const controls = seen.controls.map((one) => ({ ...one, frame, form: one.form < 0 ? -1 : one.form + offset }))
    return { ...seen.content, controls }
  }
  const view = { ...(await read(page.mainFrame())), url: page.url() }
  for (const frame of page.frames().slice(1, 8)) {
    const inner = /^(http|about:)/.test(frame.url()) ? await read(frame).catch(() => undefined) : undefined
    if (!inner) continue
    view.text += `\n${inner.text}`
    view.controls.push(...inner.controls)
    view.junk.push(...inner.junk)
  }
  return view
}
