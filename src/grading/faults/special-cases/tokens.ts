import { isCodeFile } from '../../../runners/index.js'
import { languageOf, maskSource, type SourceLanguage } from '../../../support/index.js'

export interface Token {
  kind: 'string' | 'number' | 'name' | 'mark'
  /** A string is without its quotes and escapes, and a number is in its shortest form. */
  text: string
  line: number
  /** The position of the bracket that it lies in, or -1. A bracket lies outside its own pair. */
  parent: number
  /** For a bracket, the position of its partner. */
  partner?: number
}

const token =
  /(?<string>(?:\b[rbfu]{1,2})?"[^"]*")|(?<number>(?:(?<![\w)\]"]\s?)-|(?<=(?:return|case|when) )-)?\d[\d_]*(?:\.\d+)?)[nLlfFdDmM]?(?!\w)|(?<name>[\p{L}\d_$]+)|[=!]==?|[<>]=|[=-]>|:=|&&|\|\||\n|\S/gu
const escapes: Record<string, string> = { n: '\n', t: '\t', r: '\r' }

/** The language whose comments and strings are most like this file's. Undefined if it is not source code. */
export function nearestLanguageOf(path: string): SourceLanguage | undefined {
  if (/\.(rb|exs?|pl|sh|bash)$/.test(path)) return 'python'
  if (/\.(vue|svelte|astro)$/.test(path)) return 'javascript'
  return languageOf(path) ?? (isCodeFile(path) ? 'java' : undefined)
}

/** Source code without its comments and docstrings. */
export function tokenise(text: string, language: SourceLanguage): Token[] {
  const { masked, strings } = maskSource(text, language)
  const stringAt = new Map(strings.map((each) => [each.at, each.text]))
  const tokens: Token[] = []
  const open: number[] = []
  let line = 1
  for (const { 0: whole, index, groups = {} } of masked.matchAll(token)) {
    const add = (kind: Token['kind'], text: string, partner?: number) =>
      tokens.push({ kind, text, line, parent: open.at(-1) ?? -1, partner })
    if (groups.string) add('string', withoutEscapes(stringAt.get(index + whole.indexOf('"')) ?? ''))
    else if (groups.number) add('number', shortestForm(groups.number))
    else if (groups.name) add('name', whole)
    else if (')]}'.includes(whole)) {
      const partner = open.pop()
      const opener = tokens[partner ?? -1]
      if (opener) opener.partner = tokens.length
      add('mark', whole, partner)
    } else if (whole !== '\n') add('mark', whole)
    if ('([{'.includes(whole)) open.push(tokens.length - 1)
    line += whole.split('\n').length - 1
  }
  return tokens
}

export const shortestForm = (number: string) => String(Number(number.replaceAll('_', '')))

const withoutEscapes = (text: string) => text.replace(/\\(.)/g, (_, letter: string) => escapes[letter] ?? letter)

export const isLiteral = (each: Token | undefined) => each?.kind === 'string' || each?.kind === 'number'

/** The text of a name or a mark. A literal has none, so that the string `":"` is never taken for a colon. */
export function codeAt(tokens: Token[], at: number): string {
  return isLiteral(tokens[at]) ? '' : (tokens[at]?.text ?? '')
}
