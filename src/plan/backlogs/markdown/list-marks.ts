import { withoutInvisible } from '../../markdown/typed-text.js'

/** Turns the bullets and boxes of word processors and quick typing into Markdown. Fenced code stays as it is. */
export function normaliseListMarks(lines: string[]): string[] {
  let fence: string | undefined
  const normalised = lines.map((line) => {
    const mark = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1]
    if (mark && (!fence || mark.startsWith(fence))) fence = fence ? undefined : mark
    if (mark || fence) return line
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
