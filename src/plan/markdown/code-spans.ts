import { withoutInvisible } from './typed-text.js'

const codeSpan = /(?<![`\\])(`+)(?!`)(.+?)(?<!`)\1(?!`)/gs
const tightSpan = /(?<![`\\])(`+)(?![`\s])(.+?)(?<!`)\1(?!`)/gs
const lineBreak = /<\/?br\s*\/?>/i

// Unicode keeps these two characters for a program's own use.
const placeholder = /\ufdd0(\d+)\ufdd1/g

/** Matches one hidden code span, in a larger pattern. */
export const span = '\ufdd0\\d+\ufdd1'

/** Text with a placeholder for each code span, so that it can be split and tidied without touching the code. */
export interface MaskedText {
  text: string
  /** A part of `text`, with its code spans as they were typed. */
  source(part: string): string
  /** What is inside the code span, if `part` is exactly one. */
  code(part: string): string | undefined
}

/** With `tight`, a backtick before a space opens nothing. */
export function maskCode(source: string, tight = false): MaskedText {
  const spans: { typed: string; code: string }[] = []
  const hide = (typed: string, _ticks: string, code: string) => `\ufdd0${spans.push({ typed, code }) - 1}\ufdd1`
  const text = source.replace(/[\ufdd0\ufdd1]/g, '').replace(tight ? tightSpan : codeSpan, hide)
  return {
    text,
    source: (part) => part.replace(placeholder, (_, index) => spans[Number(index)]?.typed ?? ''),
    code: (part) => spans[Number(/^\ufdd0(\d+)\ufdd1$/.exec(part)?.[1])]?.code,
  }
}

/** A fenced block that no line of the text can close. */
export function fencedBlock(text: string, info = ''): string {
  const longest = (withoutInvisible(text).match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}${info}\n${text}\n${fence}`
}

export function splitAtBreaks(masked: string): string[] {
  return masked.split(lineBreak)
}

/** The items of a cell, without comments or list marks. */
export function splitItems(masked: string): string[] {
  return splitAtBreaks(masked.replace(/<!--.*?-->|<\/?[uo]l>|<\/li>/gi, '').replace(/<li>/gi, '<br>'))
    .map((item) => item.trim().replace(/^(?:[-*+–]\s+(?:\[[ x]\]\s+)?|•\s*)(?=\S)/, ''))
    .filter(Boolean)
}

/** Splits at commas that are outside brackets. */
export function splitAtCommas(masked: string): string[] {
  const parts = ['']
  let depth = 0
  for (const character of masked) {
    if ('([{'.includes(character)) depth++
    if (')]}'.includes(character) && depth > 0) depth--
    if (depth === 0 && ',，、'.includes(character)) parts.push('')
    else parts[parts.length - 1] += character
  }
  return parts.map((part) => part.trim()).filter(Boolean)
}
