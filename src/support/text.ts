import { stripVTControlCharacters } from 'node:util'

const control = /[^\P{Cc}\n\t]/gu

/** Removes terminal escapes and control characters, so that other people's output stays text. */
export function plainText(text: string): string {
  return text.search(control) === -1 ? text : stripVTControlCharacters(text).replace(control, '')
}

/** Shortens text to at most `limit` characters, keeping its start. */
export function clip(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, Math.max(0, limit - 1)).replace(/[\uD800-\uDBFF]$/, '')}…`
}

/** Shortens text to at most `limit` characters, keeping its end, where programs put their errors. */
export function clipStart(text: string, limit: number): string {
  return text.length <= limit ? text : `…${text.slice(text.length - limit + 1).replace(/^[\uDC00-\uDFFF]/, '')}`
}

/** Shortens text to at most `limit` characters, keeping some of its start and more of its end. */
export function clipMiddle(text: string, limit: number): string {
  const start = Math.floor(limit / 3)
  return text.length <= limit ? text : `${clip(text, start)}\n${clipStart(text, limit - start - 1)}`
}

export function oneLine(text: string): string {
  return plainText(text).replace(/\s+/g, ' ').trim()
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`
}

export function escapeRegExp(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
}

/** Text as code in Markdown, whatever backticks it holds. */
export function codeSpan(text: string): string {
  const ticks = '`'.repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1)
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``
}

/** The first `most` items, and how many more there are: `a, b and 3 more`. */
export function someOf(items: string[], most: number): string {
  const shown = items.slice(0, most).map(oneLine).join(', ')
  return items.length > most ? `${shown} and ${items.length - most} more` : shown
}
