import { withoutInvisible } from '../../markdown/typed-text.js'
import { lengthenOuterFences } from './fences.js'

/** Turns the bullets and boxes of word processors and quick typing into Markdown. What is in fenced code stays as it is. */
export function normaliseListMarks(typed: string[]): string[] {
  const { lines, code } = lengthenOuterFences(typed)
  const normalised = lines.map((line, index) => {
    if (code.has(index)) return line
    return line
      .replace(/^[^\p{L}]*/u, withoutInvisible)
      .replace(/^(\s*)(?:[•◦▪]\s*|[–—]\s+)/, '$1- ')
      .replace(/^(\s*)(?:[-*+]\s*)?([☐☑☒])\ufe0f?\s*/, (_, indent, tick) => `${indent}- [${tick === '☐' ? ' ' : 'x'}] `)
      .replace(/^(\s*)([-*+]?)(?=\[[ xX]?\](?![([:]))/, (_, indent, bullet) => `${indent}${bullet || '-'} `)
      .replace(/^(\s*(?:[-*+]|\d+[.)])\s+\[[xX]\])\s/, '$1 ')
      .replace(/^(#{2,6}|\d+[.)])(?=\p{Lu})/u, '$1 ')
  })
  const indent = indentOf(normalised)
  return normalised.map((line) => line.slice(indent))
}

export const indentOf = (lines: string[]) =>
  lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Number.POSITIVE_INFINITY)
