import { afterClosing, findOutside, languageOf, type MaskedSource, maskSource } from './lexer.js'
import { isRubyGroup } from './ruby-blocks.js'
import { declaresTest, findTestBlocks, type TestBlock, type TextRange } from './test-blocks.js'

/** A test, a function or a statement: the smallest part of a file that is compared with another version. */
export interface SourceUnit extends TextRange {
  path: string
  text: string
  /** The title of a test, or the name of a function. Empty for a statement. */
  name: string
  /** The names of the classes or `describe` blocks around it, outermost first. */
  groups: string[]
  isTest: boolean
  /** Its words without its name. Equal for two units that differ only in comments and layout. */
  key: string
  /** The unit above it. */
  previous?: SourceUnit
}

const groupHead =
  /^\s*(?:(?:test\.|t\.)?(?:describe|suite|context)\b|(?:pub |public |final |static |abstract )*(?:class|mod|trait) )/
const decorators = /^(?:\s*(?:@|#\[)[\s\S]*?\n(?=\s*(?:\w+ )*(?:def|class|fn|mod|void) ))/

/** Splits a file of tests or helpers. Undefined for a language that is not known. */
export function splitIntoUnits(path: string, text: string): SourceUnit[] | undefined {
  const language = languageOf(path)
  if (!language) return undefined
  const code = maskSource(text, language)
  const blocks = findTestBlocks(code)
  const opensGroup = (source: string) => (language === 'ruby' ? isRubyGroup(source) : groupHead.test(source))
  const groups = blocks.filter(({ start, end }) => opensGroup(code.masked.slice(start, end).replace(decorators, '')))
  const strings = new Map(code.strings.map(({ at, text }) => [at, text]))
  const units: SourceUnit[] = []
  const add = ({ start, end }: TextRange, block?: TestBlock) => {
    const around = groups.filter((group) => group.start <= start && start < group.end)
    const last = start + code.masked.slice(start, end).trimEnd().length
    const range = { start, end: last }
    const ownText = text.slice(start, last)
    const isHead = opensGroup(ownText)
    const words = wordsOf(code, strings, range, block?.name ?? (isHead ? around.at(-1)?.name : undefined))
    const key = language === 'go' && block?.name.startsWith('Example') ? words + expectedOutputOf(ownText) : words
    if (!/[\w"]/.test(key) || (language === 'go' && key.startsWith('package '))) return
    if (language === 'ruby' && groups.some((group) => group.end === last) && key === 'end') return
    const isTest = block !== undefined && declaresTest(code, block)
    const names = { name: block?.name ?? '', groups: around.map(({ name }) => name) }
    units.push({ ...range, ...names, path, text: ownText, isTest, key, previous: units.at(-1) })
  }
  let done = 0
  for (const block of blocks) {
    if (block.start < done || groups.includes(block)) continue
    for (const statement of findStatements(code.masked, { start: done, end: block.start })) add(statement)
    add(block, block)
    done = block.end
  }
  for (const statement of findStatements(code.masked, { start: done, end: text.length })) add(statement)
  return units
}

/** A Go example has its expectation in a comment. */
function expectedOutputOf(example: string): string {
  return /(\/\/|\/\*)\s*(unordered )?output:.*/is.exec(example)?.[0].replace(/^\s+/gm, '') ?? ''
}

/** A statement that goes on around a test, as a `describe` does, is taken line by line. */
function findStatements(masked: string, gap: TextRange): TextRange[] {
  const statements: TextRange[] = []
  const source = `${masked.slice(0, gap.end)}\n`
  for (let start = gap.start; start < gap.end; ) {
    const whole = findOutside(source, start, (at) => source[at] === '\n')
    const end = source[whole] === '\n' ? whole : source.indexOf('\n', start)
    statements.push({ start, end })
    start = end + 1
  }
  return statements
}

function wordsOf(code: MaskedSource, strings: Map<number, string>, { start, end }: TextRange, name?: string): string {
  const plain = withoutOptionalParentheses(code.masked.slice(start, end))
  const depthAt = code.language === 'python' ? findIndentation(plain, code.masked.slice(start, end)) : undefined
  const words = [...plain.matchAll(/"[^"]*"|[\w$]+|,(?!\s*[)\]}])|[^\s;,\\]/g)].map(({ 0: word, index }) => {
    const text = word.startsWith('"') ? `"${strings.get(start + index)?.replace(/\\(['"`])/g, '$1')}` : word
    return `${depthAt?.get(index) ?? ''}${text === 'it' ? 'test' : text}`
  })
  const nameAt = words.findIndex((word) => word === name || word === `"${name}`)
  // A function that moves into a class gains a first parameter.
  return words
    .filter((_, at) => at !== nameAt)
    .join(' ')
    .replace(/(?<=def \( )self (, )?/, '')
}

/** Formatters put parentheses around an arrow's parameter, and around an expression that they wrap. */
function withoutOptionalParentheses(masked: string): string {
  const characters = masked.split('')
  const optional = /\((?=\s*\w+\s*\)\s*=>)|(?<=(?:[=,:>]|\b(?:assert|return|in|await|if))\s{0,4})\((?=[ \t]*\r?\n)/g
  for (const { index } of masked.matchAll(optional)) {
    const close = afterClosing(masked, index) - 1
    const isTuple = findOutside(masked, index + 1, (at) => masked[at] === ',') < close
    const isWholeOperand = /^\s*(=>|[,;:)\]}]|$)|^[ \t]*\r?\n/.test(masked.slice(close + 1, close + 100))
    if (!isTuple && isWholeOperand) [characters[index], characters[close]] = [' ', ' ']
  }
  return characters.join('')
}

/** A mark for the first word of each line of Python that is indented, by how deeply. */
function findIndentation(plain: string, masked: string): Map<number, string> {
  const lines = findStatements(masked, { start: 0, end: masked.length })
    .map(({ start, end }) => ({ start, width: plain.slice(start, end).search(/\S/) }))
    .filter(({ width }) => width >= 0)
  const widths = [...new Set(lines.map(({ width }) => width))].sort((a, b) => a - b)
  return new Map(lines.map(({ start, width }) => [start + width, '\t'.repeat(widths.indexOf(width))]))
}
