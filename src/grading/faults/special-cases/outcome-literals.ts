import { normalise, valuesInCode } from './example-values.js'
import { codeAt, isLiteral, type Token } from './tokens.js'

const keywordValue = /^(true|false|null|none|nil|undefined)$/i
const comesBeforeResult = /^(return|yield|echo|puts|then|[=-]>|:?=|[:?,([{])$/
const endsBranch = /^(else|elif|elsif|case|when|default|if|def|func|function)$/
const mostLines = 3

const inOneSpelling = (text: string) =>
  keywordValue.test(text) ? text.toLowerCase().replace(/none|nil/, 'null') : text

/** The literals that the code gives, prints or throws where the condition between two positions holds. */
export function findResults(tokens: Token[], from: number, to: number): string[] {
  const line = tokens[to]?.line ?? 0
  const positions: number[] = []
  for (let at = to + 1, returned = 0; at < to + 80 && (tokens[at]?.line ?? Infinity) <= line + mostLines; at++) {
    const { line: own = 0, parent = -1 } = tokens[at] ?? {}
    if (endsBranch.test(codeAt(tokens, at)) || (returned && own > (tokens[returned]?.line ?? 0) && parent < returned))
      break
    if (codeAt(tokens, at) === 'return') returned ||= at
    positions.push(at)
  }
  // Python and Ruby may put the result first: `0 if total == 20 else …`.
  for (let at = from - 1; at > from - 20 && tokens[at]?.line === tokens[from]?.line; at--)
    if (codeAt(tokens, at + 1) === 'if') positions.push(at)
  return positions.flatMap((at) => {
    const [before, after] = [codeAt(tokens, at - 1), codeAt(tokens, at + 1)]
    if (!comesBeforeResult.test(before) || /^([-+*/%<>]|[=!<>]==?)$/.test(after)) return []
    if (/^(\[\]|\{\})$/.test(codeAt(tokens, at) + after)) return codeAt(tokens, at) + after
    const token = tokens[at]
    return token && (isLiteral(token) || keywordValue.test(token.text)) ? inOneSpelling(normalise(token.text)) : []
  })
}

/** The one of `results` that is an outcome, or is a value in it, as `0` is in `{"due": 0}` and in `Due: 0.00`. */
export function findOutcomeAmong(results: string[], outcomes: string[]): string | undefined {
  const texts = outcomes.map((outcome) => outcome.replace(/\n?\(exit \d+\)$/, '').trim())
  const parts = texts.flatMap((text) => [
    text,
    ...text.split('\n'),
    text.replace(/^[\w ]+: /, ''),
    ...valuesInCode(text, 'javascript'),
    ...(text.match(/-?\d+(\.\d+)?|\b(true|false|null|none)\b|\[\]/gi) ?? []),
  ])
  const known = new Set(parts.map((part) => inOneSpelling(normalise(part))))
  return results.find((result) => known.has(result))
}
