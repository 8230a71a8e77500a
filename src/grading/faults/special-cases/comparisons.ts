import { normalise } from './example-values.js'
import { codeAt, isLiteral, type Token } from './tokens.js'

/** A place where code asks whether something equals a literal. */
export interface LiteralComparison {
  form: 'equals' | 'differs' | 'case' | 'key'
  value: string
  /** Whether the literal is written elsewhere, and has a name. */
  isConstant: boolean
  /** The positions of its first and last token, which are brackets if it is part of a tuple or a list. */
  from: number
  to: number
  /** What is compared with it. For a case or a key, the position of its switch or table. */
  subject: string
  line: number
}

const comparingCall =
  /equal|^(eq|is|includes|contains|has|startswith|endswith|hasprefix|hassuffix|(full)?match|strcmp)$/i

export function findComparisons(tokens: Token[]): LiteralComparison[] {
  const constants = findConstants(tokens)
  const listBounds = new Map<number, boolean>()
  const isList = (open: number) => listBounds.get(open) ?? listBounds.set(open, holdsOnlyData(tokens, open)).get(open)
  return tokens.flatMap((token, at): LiteralComparison[] => {
    const isConstant = token.kind === 'name' && codeAt(tokens, at - 1) !== '.'
    const literals = isLiteral(token) ? [token] : (isConstant && constants.get(token.text)) || []
    if (literals.length === 0) return []
    const isSlice = codeAt(tokens, token.parent) === '[' && codeAt(tokens, at + 1) === ':'
    for (let [from, to] = [at, at]; !isSlice; ) {
      const found = readForm(tokens, from, to)
      if (found && !(isConstant && found.form === 'key'))
        return literals.map(({ text }) => ({
          ...found,
          value: normalise(text),
          isConstant,
          from,
          to,
          line: token.line,
        }))
      from = tokens[from]?.parent ?? -1
      if (from < 0 || !isList(from)) break
      to = tokens[from]?.partner ?? from
      if (isConversion(tokens, from)) from--
    }
    return []
  })
}

function readForm(tokens: Token[], from: number, to: number): Pick<LiteralComparison, 'form' | 'subject'> | undefined {
  const code = (at: number) => codeAt(tokens, at)
  const start = startOfLiteral(tokens, from)
  const [before, after] = [code(start - 1), code(to + 1)]
  const parent = tokens[from]?.parent ?? -1
  const line = tokens[from]?.line
  // `n % 100 == 13` is a rule for many values.
  if (code(start - 3) === '%' || /^[-+*/%]$/.test(after) || /^[+*/%]$/.test(before)) return undefined
  if (/^(===?|in|is|eq)$/.test(before) && !isLoop(tokens, start)) return { form: 'equals', subject: code(start - 2) }
  // A shell's `[ "$1" = x ]`.
  if (before === '=' && after === ']' && isLiteral(tokens[start - 2])) return { form: 'equals', subject: '' }
  if (/^!==?$/.test(before)) return { form: 'differs', subject: code(start - 2) }
  if (/^(===?|in)$/.test(after)) return { form: 'equals', subject: code(to + 2) }
  if (/^!==?$/.test(after)) return { form: 'differs', subject: code(to + 2) }
  if (after === '.' && comparingCall.test(code(to + 2))) return { form: 'equals', subject: code(to + 4) }
  if (code(parent) === '(' && comparingCall.test(code(parent - 1))) return { form: 'equals', subject: code(parent - 3) }

  let first = start
  while (/^[,|]$/.test(code(first - 1)) && isLiteral(tokens[first - 2]) && start - first < 40) first -= 2
  if (/^(case|when)$/.test(code(first - 1))) return { form: 'case', subject: `${parent}` }
  const startsEntry = /^[{[(,;]$/.test(before) || tokens[start - 1]?.line !== line
  if (startsEntry && before !== '?' && /^(:|[=-]>)$/.test(after)) return { form: 'key', subject: `${parent}` }
  const grandparent = tokens[parent]?.parent ?? -1
  if (parent !== start - 1) return undefined
  if (after === ',' && code(grandparent - 2) === 'Map') return { form: 'key', subject: `${grandparent}` }
  if (after === ',' && /^(set|put|insert)$/.test(code(parent - 1))) return { form: 'key', subject: code(parent - 3) }
  return after === ']' && code(to + 2) === '=' ? { form: 'key', subject: code(parent - 1) } : undefined
}

/** Go writes a type before a list, as in `[]int{1, 2}` and `pair{1, 2}`. */
function startOfLiteral(tokens: Token[], from: number): number {
  if (codeAt(tokens, from) !== '{' || tokens[from - 1]?.kind !== 'name') return from
  return codeAt(tokens, from - 2) === ']' ? (tokens[from - 2]?.partner ?? from) : from - 1
}

/** As in `Decimal("1.5")` and `date(2024, 2, 29)`. */
const isConversion = (tokens: Token[], open: number) =>
  codeAt(tokens, open) === '(' &&
  /^([A-Z][a-z]+|date(time)?)$/.test(codeAt(tokens, open - 1)) &&
  codeAt(tokens, open - 2) !== '.'

const isLoop = (tokens: Token[], at: number) => codeAt(tokens, at - 3) === 'for'

/** Whether a bracket holds a short tuple, list or record of literals, and is no call or subscript. */
function holdsOnlyData(tokens: Token[], open: number): boolean {
  const end = tokens[open]?.partner ?? open
  const owner = codeAt(tokens, open - 1)
  const isOnOneLine = tokens[open - 1]?.line === tokens[open]?.line
  const isCall = isOnOneLine && /[\w)\]]$/.test(owner) && !/^(in|is|if|elif|case|when|and|or|return)$/.test(owner)
  if ((isCall && codeAt(tokens, open) !== '{' && !isConversion(tokens, open)) || end - open > 80) return false
  const isData = (each: Token, at: number) =>
    isLiteral(each) || /^[,:()[\]{}]$/.test(each.text) || codeAt(tokens, open + at + 2) === ':'
  return tokens.slice(open + 1, end).every(isData)
}

/** The names that are given a literal, or a list of them, and never anything else. */
function findConstants(tokens: Token[]): Map<string, Token[]> {
  const constants = new Map<string, Token[]>()
  for (const [at, { kind, text, parent }] of tokens.entries()) {
    if (kind !== 'name' || !/^:?=$/.test(codeAt(tokens, at + 1))) continue
    const end = tokens[at + 2]?.partner ?? at + 2
    const isWhole = /^;?$/.test(tokens[end + 1]?.text ?? '') || tokens[end + 1]?.line !== tokens[end]?.line
    const isList = /^[[(]$/.test(codeAt(tokens, at + 2)) && holdsOnlyData(tokens, at + 2)
    const isDefault = codeAt(tokens, parent) === '(' && codeAt(tokens, parent - 1) !== 'const'
    const isConstant = isWhole && !isDefault && !constants.has(text) && (isList || isLiteral(tokens[at + 2]))
    constants.set(text, isConstant ? tokens.slice(at + 2, end + 1).filter(isLiteral) : [])
  }
  return constants
}
