import type { Expression } from '../expressions/expression.js'

const token = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|<[a-z ]+>|[\w$.+-]+|\s+|./gs
const pythonWords: Record<string, string> = { True: 'true', False: 'false', None: 'null' }

/** One spelling for a value as Python, JavaScript or JSON would write it: JSON's, as far as it goes. */
export function respellValue(text: string, language: Expression['language']): string {
  const tokens = text.match(token) ?? []
  const significant = tokens.filter((each, index) => each.trim() || isBetweenWords(tokens, index))
  const respelt = significant.map((each, index) => {
    if (each.length > 1 && /^["']/.test(each)) return doubleQuoted(each)
    if (language === 'python') return Object.hasOwn(pythonWords, each) ? pythonWords[each] : each
    const isKey = /^[\w$]+$/.test(each) && significant[index + 1] === ':' && /^[{,]$/.test(significant[index - 1] ?? '')
    return isKey ? `"${each}"` : each
  })
  return respelt.join('')
}

function isBetweenWords(tokens: string[], index: number): boolean {
  return [tokens[index - 1], tokens[index + 1]].every((each) => each !== undefined && !/^[,:[\]{}()]$/.test(each))
}

function doubleQuoted(literal: string): string {
  const inner = literal
    .slice(1, -1)
    .replace(/\\.|"/g, (found) => (found === "\\'" ? "'" : found === '"' ? '\\"' : found))
  return `"${inner}"`
}

/** Python's `1.0` is not its `1`, though JSON's is. */
export function countFloats(text: string): number {
  return (text.match(token) ?? []).filter((each) => /^-?\d+\.\d+$/.test(each)).length
}

const otherValues = [
  /^-?(true|false|none|null|undefined|nan|inf|infinity|\d+(\.\d*)?(e[+-]?\d+)?[nj]?|<number>)$/i,
  // A container, a quoted string, an object of some class, and an error that was to be thrown.
  /^([[{(]|b?["']|[\w.$]+(\(| ?\{)|[\w.]*(Error|Exception)(:|$))/,
]

/** Whether this can only be a string that someone wrote without its quotes. */
export function isUnquotedString(text: string): boolean {
  return text !== '' && !otherValues.some((pattern) => pattern.test(text))
}
