import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser'
import { inputLimits } from '../../../support/index.js'
import { nestingAdvice } from '../../markdown/outline.js'
import { BacklogError } from '../backlog.js'

export type JsonObject = Record<string, unknown>

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

const places = new WeakMap<object, { line: number; lastLine: number }>()

/** Where an object that `parseJson` gave stands in its file. */
export const linesOf = (object: object) => places.get(object)

/** Allows comments and trailing commas. Several values in a row, as in JSON Lines, are read as a list. */
export function parseJson(text: string): unknown {
  // Values are built in the order of the file, so lines are counted only once.
  let [line, counted] = [1, 0]
  const lineAt = (offset: number) => {
    for (; counted < offset; counted++) if (text[counted] === '\n') line++
    return line
  }
  const build = (node: Node | undefined, start: number): unknown => {
    if (node?.type === 'array') return node.children?.map((child) => build(child, start))
    if (node?.type !== 'object') return node?.value
    const first = lineAt(start + node.offset)
    const entries = node.children?.map(({ children = [] }) => [children[0]?.value, build(children[1], start)])
    const object = Object.fromEntries(entries ?? [])
    places.set(object, { line: first, lastLine: lineAt(start + node.offset + node.length) })
    return object
  }
  const values = findValueStarts(text).map((start, index, starts) => {
    const errors: ParseError[] = []
    const tree = parseTree(text.slice(start, starts[index + 1]), errors, { allowTrailingComma: true })
    if (!errors[0]) return build(tree, start)
    const fault = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase()
    const message = `This is not valid JSON: ${fault}. Correct it, or export the file again.`
    throw new BacklogError(message, lineAt(start + errors[0].offset))
  })
  return values.length > 1 ? values : values[0]
}

/** Also refuses what is nested too deep for the parser. */
function findValueStarts(text: string): number[] {
  const scanner = createScanner(text, true)
  const starts: number[] = []
  let depth = 0
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const offset = scanner.getTokenOffset()
    if (/[\]}]/.test(text.charAt(offset))) depth = Math.max(0, depth - 1)
    if (!/[[{]/.test(text.charAt(offset))) continue
    if (depth === 0) starts.push(offset)
    if (++depth > inputLimits.depth) throw new BacklogError(nestingAdvice, scanner.getTokenStartLine() + 1)
  }
  return [0, ...starts.slice(1)]
}
