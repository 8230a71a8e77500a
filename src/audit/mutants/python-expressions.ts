import { fieldOf, kindOf, namedChildren, type SyntaxNode, textOf } from '../../support/index.js'
import { replacing } from '../instrument.js'
import { adjacentNumbers, type ExpressionVariant, isBoundary, oppositesIn, respread, swapsOf } from './mutant.js'

const oppositesOf = oppositesIn([
  'startswith endswith',
  'upper lower',
  'lstrip rstrip',
  'min max',
  'floor ceil',
  'any all',
])
const tidying = /^([lr]?strip|upper|lower|title|capitalize|casefold|replace|copy|[lr]just|zfill|remove(pre|suf)fix)$/
const wrapping = /^(abs|round|sorted|reversed|list|set|dict|int|str|float|(copy\.)?(deep)?copy)$/

const variants: Record<string, (node: SyntaxNode) => (string | ExpressionVariant)[]> = {
  binary_operator: (node) => (/string$/.test(kindOf(fieldOf(node, 'left'))) ? [] : swapped(node)),
  comparison_operator(node) {
    // A condition is forced as a whole, or is a loop's, which would only never end.
    const outer = node
      .ancestors()
      .find((each) => !/^(parenthesized_expression|(boolean|not)_operator)$/.test(kindOf(each)))
    return [...swapped(node), ...(/^(if|elif|while|conditional)_/.test(kindOf(outer)) ? [] : ['True', 'False'])]
  },
  boolean_operator(node) {
    const isNested = kindOf(node.parent()) === 'boolean_operator'
    const others = swapped(node).map(({ replacement }) => (isNested ? `(${replacement})` : replacement))
    return [...others, ...namedChildren(node).map(textOf)]
  },
  not_operator: (node) => [textOf(fieldOf(node, 'argument'))],
  unary_operator: (node) => (textOf(node).startsWith('-') ? [textOf(fieldOf(node, 'argument'))] : []),
  call,
  true: () => ['False'],
  false: () => ['True'],
  integer: number,
  float: number,
  string: text,
  concatenated_string: text,
  dictionary: (node) => respread(namedChildren(node).map(textOf), '**').map((members) => `{${members}}`),
  list: (node) => (namedChildren(node).length === 0 ? ['["?"]'] : [{ replacement: '[]', kind: 'emptied' }]),
}

export const expressionKinds = Object.keys(variants)

export function variantsOf(node: SyntaxNode): ExpressionVariant[] {
  const found = variants[kindOf(node)]?.(node) ?? []
  return found.map((variant) => (typeof variant === 'string' ? { replacement: variant } : variant))
}

function swapped(node: SyntaxNode): ExpressionVariant[] {
  const operators = node.children().filter((child) => !child.isNamed())
  return operators.flatMap((operator) =>
    swapsOf(kindOf(operator)).map((other) => ({
      replacement: replacing(node, operator, other),
      isBoundary: isBoundary(kindOf(operator), other),
    })),
  )
}

function number(node: SyntaxNode): ExpressionVariant[] {
  const isLimit = kindOf(node.parent()) === 'comparison_operator' && /[<>]/.test(textOf(node.parent()))
  return adjacentNumbers(textOf(node), isLimit).map((replacement) => ({ replacement, isBoundary: isLimit }))
}

/** Not the empty string, which a mere test of truth would notice; nor `?`, which is no regular expression. */
function text(node: SyntaxNode): string[] {
  if (kindOf(node.parent()) === 'expression_statement') return []
  return [/^r?b/i.test(textOf(node)) ? 'b"XX"' : '"XX"']
}

function call(node: SyntaxNode): string[] {
  const callee = fieldOf(node, 'function')
  const method = fieldOf(callee, 'attribute')
  const name = method ?? callee
  const list = fieldOf(node, 'arguments')
  const operands = kindOf(list) === 'argument_list' ? namedChildren(list) : []
  const plain = operands.filter((part) => !/splat$|^keyword_argument$/.test(kindOf(part)))
  const isChoice = /^(min|max)$/.test(textOf(callee)) && plain.length > 1
  const bare = isChoice ? plain : wrapping.test(textOf(callee)) ? plain.slice(0, 1) : []
  return [
    ...(name ? oppositesOf(textOf(name)).map((other) => replacing(node, name, other)) : []),
    ...(tidying.test(textOf(method)) ? [textOf(fieldOf(callee, 'object'))] : []),
    ...bare.map((part) => (/_operator$|^conditional/.test(kindOf(part)) ? `(${textOf(part)})` : textOf(part))),
  ]
}
