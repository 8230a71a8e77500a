import type { Range, SgNode } from '@ast-grep/napi'

export type SyntaxNode = SgNode

const ranges = new WeakMap<SyntaxNode, Range>()

/** Each call on a node crosses into native code, and the audit compares the ranges of every test and assertion. */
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
  return node?.children().filter((child) => child.isNamed() && !kindOf(child).endsWith('comment')) ?? []
}

export function enclosingNode(node: SyntaxNode, kinds: RegExp): SyntaxNode | undefined {
  return node.ancestors().find((ancestor) => kinds.test(kindOf(ancestor)))
}

export function withoutBrackets(node: SyntaxNode): SyntaxNode {
  const [inner] = /^(parenthesized_expression|await(_expression)?)$/.test(kindOf(node)) ? namedChildren(node) : []
  return inner ? withoutBrackets(inner) : node
}
