import python from '@ast-grep/lang-python'
import { Lang, parse, type Range, registerDynamicLanguage, type SgNode } from '@ast-grep/napi'
import { isPythonFile } from '../runners/index.js'

registerDynamicLanguage({ python })

export type SyntaxNode = SgNode

export function parseSource(file: string, text: string): SyntaxNode {
  if (isPythonFile(file)) return parse('python', text).root()
  // Plain JavaScript is read as TSX too, so that one set of kinds serves every script.
  return parse(/\.[cm]?ts$/.test(file) ? Lang.TypeScript : Lang.Tsx, text).root()
}

const ranges = new WeakMap<SyntaxNode, Range>()

/** Each question to the parser crosses into native code, and this one is asked for every pair of test and assertion. */
function rangeOf(node: SyntaxNode): Range {
  return ranges.get(node) ?? (ranges.set(node, node.range()).get(node) as Range)
}

export const kindOf = (node: SyntaxNode | null | undefined) => String(node?.kind() ?? '')
export const fieldOf = (node: SyntaxNode | null | undefined, name: string): SyntaxNode | undefined =>
  node?.field(name as never) ?? undefined
export const textOf = (node: SyntaxNode | null | undefined) => node?.text() ?? ''
export const startOf = (node: SyntaxNode) => rangeOf(node).start.index
export const endOf = (node: SyntaxNode) => rangeOf(node).end.index
export const lineOf = (node: SyntaxNode) => node.range().start.line + 1
export const isSameNode = (a: SyntaxNode | null | undefined, b: SyntaxNode) => a?.id() === b.id()
export const containsNode = (outer: SyntaxNode, inner: SyntaxNode) =>
  startOf(outer) <= startOf(inner) && endOf(inner) <= endOf(outer)

/** Nodes of these kinds, each before those inside it. */
export function findByKind(node: SyntaxNode, ...kinds: string[]): SyntaxNode[] {
  return node.findAll({ rule: { any: kinds.map((kind) => ({ kind })) } })
}

/** The children that are neither punctuation nor comments. */
export function namedChildren(node: SyntaxNode | null | undefined): SyntaxNode[] {
  return node?.children().filter((child) => child.isNamed() && kindOf(child) !== 'comment') ?? []
}

export function enclosingNode(node: SyntaxNode, kinds: RegExp): SyntaxNode | undefined {
  return node.ancestors().find((ancestor) => kinds.test(kindOf(ancestor)))
}

export function withoutBrackets(node: SyntaxNode): SyntaxNode {
  const [inner] = /^(parenthesized_expression|await(_expression)?)$/.test(kindOf(node)) ? namedChildren(node) : []
  return inner ? withoutBrackets(inner) : node
}

/** Text to put around a stretch of a file. Nothing is ever taken out, so wraps nest freely. */
export interface Wrap {
  start: number
  end: number
  before: string
  after: string
}

export function wrapNode(node: SyntaxNode, before: string, after = ''): Wrap {
  return { start: startOf(node), end: endOf(node), before, after }
}

/** Of two wraps on one stretch, the earlier goes outside. */
export function applyWraps(text: string, wraps: Wrap[]): string {
  const open: Wrap[] = []
  let [result, at] = ['', 0]
  const put = (index: number, added: string) => {
    result += text.slice(at, index) + added
    at = index
  }
  const closeUpTo = (index: number) => {
    for (let last = open.at(-1); last && last.end <= index; last = open.at(-1)) put(last.end, open.pop()?.after ?? '')
  }
  for (const wrap of wraps.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    closeUpTo(wrap.start)
    put(wrap.start, wrap.before)
    open.push(wrap)
  }
  closeUpTo(text.length)
  return result + text.slice(at)
}
