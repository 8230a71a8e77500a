import { escapeRegExp, groupBy } from '../../../support/index.js'
import { findComparisons, type LiteralComparison } from './comparisons.js'
import { inputValuesOf, isNumber, partsOf, type Rarity, rarityOf } from './example-values.js'
import { findOutcomeAmong, findResults } from './outcome-literals.js'
import { codeAt, nearestLanguageOf, type Token, tokenise } from './tokens.js'

export interface Example {
  command: string
  outcomes: string[]
  /** A person's own words about it, which may well name a value. */
  request: string
}

export interface ChangedSource {
  path: string
  before: string
  after: string
}

/** A sign that code treats one example's input apart from all others. */
export interface Sign {
  path: string
  line: number
  example: Example
  isStrong: boolean
}

/** A comparison, and those of an example's values that it names. */
type Match = LiteralComparison & { values: string[] }

/** With this many entries that are in no example, a table or a switch is taken to be a real one. */
const fewestOtherEntries = 3

/** Looks at the comparisons that `files` have gained. */
export function findSigns(files: ChangedSource[], examples: Example[]): Sign[] {
  const read = (path: string, text: string) => tokenise(text, nearestLanguageOf(path) ?? 'python')
  const inputs = examples.map((example) => ({ example, values: inputValuesOf(example.command) }))
  const allValues = inputs.flatMap(({ values }) => values)
  // Code that has only moved or been reformatted is not new.
  const identify = ({ form, subject, value }: LiteralComparison) =>
    isNumber(value) && /^(equals|differs)$/.test(form) ? `${subject} ${value}` : value
  const old = new Set(files.flatMap(({ path, before }) => findComparisons(read(path, before))).map(identify))

  return files.flatMap(({ path, after }) => {
    const tokens = read(path, after)
    const comparisons = findComparisons(tokens)
    const others = comparisons.filter(({ value }) => valuesNamedBy(value, allValues).length === 0)
    const tables = groupBy(others, ({ subject }) => subject)
    const isInTable = ({ subject, line, form }: LiteralComparison) => {
      const isNear = (other: LiteralComparison) =>
        other.form === form && (form === 'key' || Math.abs(other.line - line) <= 20)
      const entries = (tables.get(subject) ?? []).filter((other) => isNear(other) && !isGuard(other))
      return new Set(entries.map(({ value }) => value)).size >= fewestOtherEntries
    }
    const added = comparisons.filter((each) => !old.has(identify(each)))
    return inputs.flatMap(({ example, values }) => {
      const matches = added
        .map((each) => ({ ...each, values: valuesNamedBy(each.value, values) }))
        .filter((each) => each.values.length > 0 && !isInTable(each))
      const signs = joinConditions(tokens, matches).flatMap((condition) => {
        const strength = weigh(condition, tokens, { ...example, values })
        return strength ? [{ path, line: condition[0].line, example, isStrong: strength === 'strong' }] : []
      })
      return signs.find(({ isStrong }) => isStrong) ?? signs.slice(0, 1)
    })
  })
}

/** Tests for 0, 1 or an empty string make no table. */
const isGuard = ({ form, value }: LiteralComparison) => /^(equals|differs)$/.test(form) && rarityOf(value) === 'trivial'

/** A literal may be one of the values, in any case, or several of them, as `"20,30"` and `"/total?card=30"` are. */
function valuesNamedBy(literal: string, values: string[]): string[] {
  const same = values.find((value) => value.toLowerCase() === literal.toLowerCase())
  if (same !== undefined) return [same]
  const parts = partsOf(literal) ?? []
  return parts.every((part) => values.includes(part)) ? parts : []
}

/** Groups the comparisons that must hold together: those of one tuple, of one `&&`, or of nested `if`s. */
function joinConditions(tokens: Token[], matches: Match[]): [Match, ...Match[]][] {
  const conditions: [Match, ...Match[]][] = []
  const holdsWith = (last: Match, next: Match) => {
    if (last.from === next.from) return !isChoice(tokens, next)
    if (next.from - last.to > 25) return false
    const between = tokens.slice(last.to + 1, next.from).map((_, at) => codeAt(tokens, last.to + 1 + at))
    if (between.some((code) => /^(return|else|elif|throw|raise|=)$/.test(code))) return false
    const hasOr = between.some((code) => /^(\|\||or)$/.test(code))
    if (next.form === 'differs') return hasOr
    return !hasOr && next.form === 'equals' && between.some((code) => /^(&&|and|if)$/.test(code))
  }
  for (const match of matches) {
    const condition = conditions.at(-1)
    if (condition && holdsWith(condition.at(-1) as Match, match)) condition.push(match)
    else conditions.push([match])
  }
  return conditions
}

/** `n in (20, 30)` and `[20, 30].includes(n)` ask for either value. */
function isChoice(tokens: Token[], { from, to }: Match): boolean {
  const isNested = /^[[(]$/.test(codeAt(tokens, from + 1))
  return !isNested && (codeAt(tokens, from - 1) === 'in' || /^(includes|has|contains)$/.test(codeAt(tokens, to + 2)))
}

function weigh(
  condition: [Match, ...Match[]],
  tokens: Token[],
  example: Example & { values: string[] },
): 'strong' | 'weak' | undefined {
  const compared = condition.flatMap(({ values }) => values)
  const values = [...new Set(compared)].filter((value) => !isNamedIn(example.request, value))
  // A number with a name of its own is usually a real limit.
  const isLimit = (value: string) =>
    isNumber(value) && condition.some((each) => each.isConstant && each.value === value)
  const ofRarity = (rarity: Rarity) => values.filter((value) => rarityOf(value) === rarity)
  const distinctive = ofRarity('distinctive').filter((value) => !isLimit(value))
  const numbers = values.filter(isNumber)
  const isWholeInput = example.values.every((value) => compared.includes(value))
  const [first, last] = [condition[0], condition.at(-1) as Match]
  const outcome = findOutcomeAmong(findResults(tokens, first.from, last.to), example.outcomes)

  if (distinctive.length > 1) return 'strong'
  if (outcome === undefined) {
    if (distinctive.length === 0 || (first.form === 'key' && compared.length === 1)) return undefined
    return isWholeInput && (compared.length > 1 || /\S\s+\S/.test(distinctive[0] ?? '')) ? 'strong' : 'weak'
  }
  if (distinctive.length > 0) return 'strong'
  const telling = numbers.filter((value) => rarityOf(value) !== 'trivial')
  if (telling.length > 1) return 'strong'
  if (!isWholeInput) return undefined
  // Values that say little alone, as in `prices == [1, 2]` or `n == 10`, say much as the whole input beside its outcome.
  if (compared.length > 1 && numbers.some((value) => !/^(-1|0|1)$/.test(value))) return 'strong'
  if (telling.length > 0 && isNumber(outcome) && rarityOf(outcome) === 'distinctive') return 'strong'
  return first.form === 'equals' && ofRarity('name').some((word) => isMadeFrom(outcome, word)) ? 'strong' : undefined
}

function isNamedIn(request: string, value: string): boolean {
  const plain = request.replace(/(?<=\d),(?=\d{3}\b)/g, '')
  const ending = isNumber(value) ? String.raw`(\.?0*(?<=\.0+))?(?!\.?\d)` : String.raw`(?!\w)`
  return value !== '' && new RegExp(String.raw`(?<!\w|\d\.)${escapeRegExp(value)}${ending}`, 'i').test(plain)
}

/** A word that is looked up may be a real key. One whose outcome has it inside, or rearranged, was to be computed. */
function isMadeFrom(outcome: string, word: string): boolean {
  const letters = (text: string) => [...text.toLowerCase()].sort().join('')
  const isName = /^[A-Z][a-z]+$/.test(word) && outcome !== word && outcome.includes(word)
  const [given, made] = [word, outcome].map((text) => text.toLowerCase().replace(/[^a-z\d]/g, '')) as [string, string]
  // As `/a/b/` becomes `/a/b`, and `user_name` becomes `userName`.
  const isRespelt = /[^a-z\d]/i.test(word) && outcome !== word && given === made
  return isName || isRespelt || (outcome.toLowerCase() !== word.toLowerCase() && letters(outcome) === letters(word))
}
