import { plainText } from '../../support/index.js'
import type { TextStyle } from './style.js'

/**
 * Text in full, with `indent` before each line. On a terminal, long lines are broken between words. Elsewhere they stay
 * whole, so that a search finds them.
 */
export function wholeLines(text: string, indent: string, { width, wraps }: TextStyle): string[] {
  const lines = plainText(text).replaceAll('\t', '  ').trim().split('\n')
  const broken = wraps ? lines.flatMap((line) => breakLine(line, width - indent.length)) : lines
  return broken.map((line) => `${indent}${line}`.trimEnd())
}

/** `label: text` on one line if that fits, and otherwise the text below its label. */
export function labelledLines(label: string, text: string, indent: string, style: TextStyle): string[] {
  const joined = wholeLines(`${label}: ${text.trim()}`, indent, style)
  return joined.length === 1 ? joined : [`${indent}${label}:`, ...wholeLines(text, `${indent}  `, style)]
}

/** A code span is never broken, since it may be a command to copy. */
function breakLine(line: string, width: number): string[] {
  const lines: string[] = []
  let current = ''
  for (const word of line.match(/\s*(`[^`]*`|\S)+/g) ?? []) {
    const isFull = current !== '' && current.length + word.length > width
    if (isFull) lines.push(current)
    current = isFull ? word.trimStart() : current + word
  }
  return [...lines, current]
}
