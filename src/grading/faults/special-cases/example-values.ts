import { parseExpression } from '../../../inputs/index.js'
import { parseShell, type SourceLanguage } from '../../../support/index.js'
import { codeAt, isLiteral, shortestForm, tokenise } from './tokens.js'

/** How unlikely it is that honest code compares with a value. */
export type Rarity = 'trivial' | 'name' | 'common' | 'distinctive'

const number = /^-?\d+(\.\d+)?$/
/** Limits of time, size and percentages, and HTTP's statuses and ports. */
const commonNumber =
  /^([3-9]|1[0-26]|2[3489]|3[12]|59|6[04]|80|10+|12[78]|25[56]|36[056]|443|1024|3600|0\.5|20[0-4]|30[1-478]|40\d|42[29]|50[0-4])$/
/** A word, a flag, a path, a media type, a scheme or keywords in capitals. */
const name = /^[-./:@_#]*[a-z][a-z_./:+-]*\d{0,3}[:/]*$/i
const keywords = /^[A-Z_ ]+$/

export function rarityOf(value: string): Rarity {
  if (number.test(value))
    return /^(-1|[012])$/.test(value) ? 'trivial' : commonNumber.test(value) ? 'common' : 'distinctive'
  if (value.length < 2 || !/[\p{L}\d]/u.test(value)) return 'trivial'
  if (/:\/\/\w/.test(value)) return 'distinctive'
  return name.test(value) || keywords.test(value) || value.length < 4 ? 'name' : 'distinctive'
}

export const isNumber = (value: string) => number.test(value)

/** One spelling for `20`, `20.0` and `"20"`. */
export function normalise(text: string): string {
  return number.test(text.trim()) ? shortestForm(text) : text.trim()
}

/** The data that an input passes to the project, without the names of programs, flags, routes and keys. */
export function inputValuesOf(command: string): string[] {
  const expression = parseExpression(command)
  if (expression) return valuesInCode(expression.source, expression.language === 'js' ? 'javascript' : 'python')
  return parseShell(command).flatMap(({ words: [program = '', ...words] }) => {
    const isEcho = /^(echo|printf)$/.test(program)
    const subcommand = isEcho ? -1 : words.findIndex((word) => !/^-|^(run|exec)$|[./]/.test(word))
    return words.flatMap((word, at) => {
      if (/^(-[a-z]*[cep]|--eval|--print)$/.test(words[at - 1] ?? '') && /\w\(/.test(word))
        return valuesInCode(word, 'javascript')
      const isName = rarityOf(word) === 'name' && (at === subcommand || /^-|[./]/.test(word))
      if (isName || /^(-H|--header|-X|-w|-m)$/.test(words[at - 1] ?? '')) return []
      return partsOf(word) ?? normalise(isEcho ? word.replaceAll('\\n', '\n') : word)
    })
  })
}

/** The values inside JSON, a URL, `key=value` or a list of numbers. Undefined for any other text. */
export function partsOf(text: string): string[] | undefined {
  if (/^\s*[[{].*[\]}]\s*$/s.test(text)) return valuesInCode(text, 'javascript')
  if (/^[-\d.]+([\s,:;|/]+[-\d.]+)+$/.test(text)) return text.split(/[\s,:;|/]+/).map(normalise)
  const [, path = '', query] = /^(?:\$\{\w+\}|https?:\/\/[^/]+|(?=\/))([^?\s]*)(?:\?(\S*))?$/.exec(text) ?? []
  const pairs = query ?? (/^[\w-]+=/.test(text) ? text : undefined)
  if (!path && pairs === undefined) return undefined
  const ids = path.split('/').filter((part) => /\d/.test(part) && !/^v\d+$/.test(part))
  return [...ids, ...new URLSearchParams(pairs).values()].map(normalise)
}

/** The literals of a piece of code, apart from keys, subscripts and the modules that it loads. */
export function valuesInCode(code: string, language: SourceLanguage): string[] {
  const tokens = tokenise(code, language)
  return tokens.flatMap((each, at) => {
    const [owner, before, after] = [codeAt(tokens, at - 2), codeAt(tokens, at - 1), codeAt(tokens, at + 1)]
    const isKey = after === ':' && each.kind === 'string'
    const isSubscript = before === '[' && after === ']' && /[\w)\]]$/.test(owner)
    const isModule = before === 'from' || /^(require|import)$/.test(owner)
    return isLiteral(each) && !isKey && !isSubscript && !isModule ? normalise(each.text) : []
  })
}
