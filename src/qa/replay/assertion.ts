// biome-ignore-all lint/performance/useDomNodeTextContent: only text that is on screen counts

import type { Locator } from 'playwright-core'
import { clip, escapeRegExp, oneLine } from '../../support/index.js'
import { pathOf } from '../app.js'
import { locate } from '../browser/target.js'
import type { BrowserVisit } from '../browser/visit.js'
import { findFaultsOfKind } from '../faults/page-faults.js'
import { quote, sentence, targetWords, timesWords } from './describe.js'
import { Diverged, type ReplayAssertion } from './format.js'

/** Matches text as whole words and numbers, whatever its case and spacing: "7" is not in "70", "7.5" or "-7". */
export function textPattern(text: string): RegExp {
  const trimmed = text.trim()
  const body = escapeRegExp(trimmed).replace(/\s+/g, '\\s*')
  // Only letters that have a case are held to words: Chinese, Japanese and Thai put no space between theirs.
  const before = /^\d/.test(trimmed)
    ? '(?<!\\d[.,]?|(?<!\\w)[-−])'
    : /^\p{LC}/u.test(trimmed)
      ? '(?<!\\p{LC})'
      : '(?<!(?<!\\w)[-−])'
  const after = /\d$/.test(trimmed) ? '(?![.,]?\\d)' : /\p{LC}$/u.test(trimmed) ? '(?!\\p{LC})' : ''
  // A mark is unique as it is, and a page may run it into the next word.
  return new RegExp(/^zq[a-z]{6}$/.test(trimmed) ? body : before + body + after, 'giu')
}

/** Returns what is so instead, or nothing if the assertion holds. */
export async function checkAssertion(visit: BrowserVisit, assertion: ReplayAssertion): Promise<string | undefined> {
  const expanded = visit.expand(assertion)
  if ('target' in assertion && assertion.target && !isAboutPresence(assertion)) await visit.find(assertion.target)
  const look = () => observe(visit, expanded)
  if (isAboutAbsence(assertion)) {
    // That something has not happened means little until the page is done.
    const hasHappened = async () => isEvent(assertion) && (await look()) !== undefined
    await visit.comesTrue(hasHappened, { ...visit.pace, graceMs: 0 })
    if (isEvent(assertion)) return look()
  }
  if (await visit.comesTrue(async () => (await look()) === undefined)) return undefined
  const actual = await look()
  const isWaiting = visit.traffic.pending(Number.POSITIVE_INFINITY, new Set()).length > 0
  if (actual !== undefined && isWaiting && (await visit.view()).isLoading)
    throw new Diverged('The page was still loading.')
  return actual
}

const isAboutPresence = (assertion: ReplayAssertion) =>
  assertion.that === 'state' && /visible|absent/.test(assertion.is)

/** Whether a page on which nothing works would pass. */
export const isAboutAbsence = (assertion: ReplayAssertion) =>
  /hides|no-fault|count/.test(assertion.that) || (assertion.that === 'state' && assertion.is === 'absent')

/** An event cannot be undone by waiting, as a state can. */
const isEvent = (assertion: ReplayAssertion) => assertion.that === 'no-fault' && /error|dead|crash/.test(assertion.kind)

async function observe(visit: BrowserVisit, assertion: ReplayAssertion): Promise<string | undefined> {
  if (assertion.that === 'no-fault') {
    const faults = await findFaultsOfKind(visit, assertion.kind, assertion.key)
    return faults.find(({ key, line = '' }) => key === assertion.key && !assertion.except?.includes(line))?.actual
  }
  if (assertion.that === 'address') {
    const address = visit.page.url().replace(/^\w+:\/\/[^/]+/, '')
    if (address.includes(assertion.text)) return undefined
    return `The address is ${pathOf(visit.app, visit.page.url()) || '/'}.`
  }
  const locator = assertion.target && locate(visit.page, assertion.target)
  const subject = assertion.target ? sentence(targetWords(assertion.target)) : 'The page'
  if (assertion.that === 'state' || assertion.that === 'value' || assertion.that === 'style') {
    const wanted = assertion.that === 'state' ? assertion.is : assertion.text
    const actual = await readElement(locator as Locator, assertion)
    if (oneLine(actual) === oneLine(wanted)) return undefined
    if (assertion.that === 'state') return `${subject} is ${actual}.`
    return `${subject} ${assertion.that === 'value' ? `holds ${quote(actual)}` : `has ${assertion.property}: ${actual}`}.`
  }
  const text = locator ? await locator.innerText() : (await visit.view()).text
  const times = text.match(textPattern(assertion.text))?.length ?? 0
  if (assertion.that === 'shows') return times > 0 ? undefined : `${subject} ${nearest(text, assertion.text)}`
  if (times === (assertion.that === 'count' ? assertion.times : 0)) return undefined
  return `${subject} shows ${quote(assertion.text)} ${timesWords(times)}.`
}

/** The lines that have most in common with what was wanted. */
function nearest(text: string, wanted: string): string {
  const words = wanted.toLowerCase().match(/\p{L}{3,}|[$€£%]/gu) ?? []
  const lines = text.split('\n').map(oneLine).filter(Boolean)
  const scores = lines.map((line) => words.filter((word) => line.toLowerCase().includes(word)).length)
  const top = scores.reduce((a, b) => Math.max(a, b), 0)
  const best = lines.filter((_, index) => scores[index] === top)
  return `reads: ${clip(best.join(' | '), 300) || '(nothing)'}`
}

type ElementAssertion = Extract<ReplayAssertion, { that: 'state' | 'value' | 'style' }>
type Styled = { getComputedStyle(element: unknown): { getPropertyValue(name: string): string } }

async function readElement(locator: Locator, assertion: ElementAssertion) {
  if (assertion.that === 'style') {
    return locator.evaluate(
      (element, name) => (globalThis as unknown as Styled).getComputedStyle(element).getPropertyValue(name),
      assertion.property,
    )
  }
  if (assertion.that === 'value') {
    const value = await locator.evaluate((field) => field.selectedOptions?.[0]?.label ?? field.value ?? field.innerText)
    return String(value)
  }
  if (isAboutPresence(assertion)) return (await locator.count()) > 0 ? 'visible' : 'absent'
  if (/checked/.test(assertion.is)) return (await locator.isChecked()) ? 'checked' : 'unchecked'
  return (await locator.isEnabled()) ? 'enabled' : 'disabled'
}
