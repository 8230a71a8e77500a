import type { ElementHandle, Frame, FrameLocator, Locator, Page } from 'playwright-core'
import { z } from 'zod'
import { marksIn } from '../marks.js'
import { Diverged, type ElementTarget } from '../replay/format.js'
import { type Control, evaluateInPage } from './view.js'

export function locate(page: Page, { role, name, css, text, within, nth, frames = [] }: ElementTarget): Locator {
  let scope: Page | FrameLocator | Locator = page
  for (const frame of frames) scope = scope.frameLocator(`css=${frame}`)
  if (within) scope = scope.locator(`css=${within.css}`, { hasText: within.text })
  const byCss = css === undefined ? undefined : scope.locator(`css=${css}`, { hasText: text })
  const byRole = role && scope.getByRole(role as Parameters<Page['getByRole']>[0], { name, exact: true })
  const found = (byRole && byCss ? byRole.and(byCss) : byRole || byCss) ?? scope.getByText(text ?? '')
  const shown = found.filter({ visible: true })
  return nth === undefined ? shown : shown.nth(nth)
}

const box = z.object({ css: z.string(), text: z.string().optional() })
const description = z.object({
  css: z.string(),
  text: z.string(),
  isControl: z.boolean(),
  row: box.or(z.literal('')).optional(),
  holder: box.optional(),
})
const accessible = z.array(z.object({ role: z.string(), name: z.string().optional() }))

// Playwright serialises these functions, and the types of the page are not to be had here.
type InPage = { __tieoff: { describe(element: unknown): unknown } }
const describe = async (element: ElementHandle) =>
  description.parse(await element.evaluate((node) => (globalThis as unknown as InPage).__tieoff.describe(node)))

/**
 * Describes an element so that a replay finds it again. With `isAsserted` it is not described by its own text,
 * which may be the very thing that is wrong.
 */
export async function describeTarget(page: Page, locator: Locator, isAsserted = false): Promise<ElementTarget> {
  if ((await locator.count()) !== 1) throw new Diverged('The element is no longer on the page.')
  const element = await locator.elementHandle()
  const { css, text, isControl, row, holder } = await describe(element)
  const [node] = accessible.parse(await locator.ariaSnapshotJSON({ depth: 1 }))
  const frames = await framesAround(await element.ownerFrame())
  const role = isControl && node?.role !== 'text' ? node?.role : undefined
  // Counts and prices in a name change from one visit to the next.
  const lasting = (marksIn(text)[0] ?? text.replace(/[\s(:]*\d.*/, '')) || text
  const byName = role && node?.name ? [{ role, name: node.name }] : []
  const isNameSteady = (lasting === text || !isAsserted) && !/\(\d+\)|^\D+ \d+$/.test(node?.name ?? '')
  const byText = [row || !isControl ? text : lasting, text].map((part) => ({ css, text: part }))
  const bySelector = text && !isAsserted ? byText : [{ role, css }, { css }]
  const ways: ElementTarget[] = [...(isNameSteady ? byName : []), ...bySelector, ...byName]
  const isOwnRow = row && !isAsserted && !(node?.name ?? text).toLowerCase().includes(row.text?.toLowerCase() ?? '')
  const lastResort = row && isAsserted && row.text !== text ? [row] : []
  const scopes = [...(isOwnRow ? [row] : []), undefined, holder, ...lastResort]
  let fallback: ElementTarget | undefined
  for (const way of ways) {
    for (const within of scopes) {
      const target = { ...way, ...(within && { within }), ...(frames.length > 0 && { frames }) }
      const [nth, total] = await locate(page, target).evaluateAll(
        (found, wanted) => [found.indexOf(wanted), found.length] as const,
        element,
      )
      if (nth === 0 && total === 1) return target
      if (nth >= 0) fallback ??= { ...target, nth }
    }
  }
  if (!fallback) throw new Diverged('The element cannot be told from the others.')
  return fallback
}

export async function describeControl(page: Page, { frame, index }: Control): Promise<ElementTarget> {
  await evaluateInPage(frame, `__tieoff.point(${index})`, z.unknown())
  return describeTarget(page, frame.locator('[data-tieoff]'))
}

async function framesAround(frame: Frame | null): Promise<string[]> {
  if (!frame?.parentFrame()) return []
  return [...(await framesAround(frame.parentFrame())), (await describe(await frame.frameElement())).css]
}
