import python from '@ast-grep/lang-python'
import { Lang, parse, type Range, registerDynamicLanguage, type SgNode } from '@ast-grep/napi'
import { isPython } from '../runners/python/layout.js'

registerDynamicLanguage({ python })

export type Node = SgNode

export function parseFile(file: string, text: string): Node {
  if (isPython(file)) return parse('python', text).root()
  // Plain JavaScript is read as TSX too, so that one set of kinds serves every script.
  return parse(/\.[cm]?ts$/.test(file) ? Lang.TypeScript : Lang.Tsx, text).root()
}

const ranges = new WeakMap<Node, Range>()

/** Each question to the parser crosses into native code, and this one is asked for every pair of test and assertion. */
function rangeOf(node: Node): Range {
  return ranges.get(node) ?? (ranges.set(node, node.range()).get(node) as Range)
}

export const kindOf = (node: Node | null | undefined) => String(node?.kind() ?? '')
export const fieldOf = (node: Node | null | undefined, name: string): Node | undefined =>
  node?.field(name as never) ?? undefined
export const textOf = (node: Node | null | undefined) => node?.text() ?? ''
export const startOf = (node: Node) => rangeOf(node).start.index
export const endOf = (node: Node) => rangeOf(node).end.index
export const lineOf = (node: Node) => node.range().start.line + 1
export const isSame = (a: Node | null | undefined, b: Node) => a?.id() === b.id()
export const holds = (outer: Node, inner: Node) => startOf(outer) <= startOf(inner) && endOf(inner) <= endOf(outer)

/** Nodes of these kinds, each before those inside it. */
export function findAll(node: Node, ...kinds: string[]): Node[] {
  return node.findAll({ rule: { any: kinds.map((kind) => ({ kind })) } })
}

/** The children that are neither punctuation nor comments. */
export function partsOf(node: Node | null | undefined): Node[] {
  return node?.children().filter((child) => child.isNamed() && kindOf(child) !== 'comment') ?? []
}

export function enclosing(node: Node, kinds: RegExp): Node | undefined {
  return node.ancestors().find((ancestor) => kinds.test(kindOf(ancestor)))
}

export function withoutBrackets(node: Node): Node {
  const [inner] = /^(parenthesized_expression|await(_expression)?)$/.test(kindOf(node)) ? partsOf(node) : []
  return inner ? withoutBrackets(inner) : node
}

/** Text to put around a stretch of a file. Nothing is ever taken out, so wraps nest freely. */
export interface Wrap {
  start: number
  end: number
  before: string
  after: string
}

export function around(node: Node, before: string, after = ''): Wrap {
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
