import { fieldOf, kindOf, namedChildren, type SyntaxNode, textOf } from '../../support/index.js'
import { replaceInside } from '../instrument.js'
import { adjacentNumbers, lookUpOpposites, spreadVariants, swapOperator } from './edits.js'
import type { ExpressionVariant } from './mutant.js'

const oppositesOf = lookUpOpposites([
  'startswith endswith',
  'upper lower',
  'lstrip rstrip',
  'min max',
  'floor ceil',
  'any all',
])
const droppableMethods =
  /^([lr]?strip|upper|lower|title|capitalize|casefold|replace|copy|[lr]just|zfill|remove(pre|suf)fix)$/
const droppableCalls = /^(abs|round|sorted|reversed|list|set|dict|int|str|float|(copy\.)?(deep)?copy)$/

/** By kind of node. */
export const variants: Record<string, (node: SyntaxNode) => ExpressionVariant[]> = {
  binary_operator: (node) => (/string$/.test(kindOf(fieldOf(node, 'left'))) ? [] : swappedOperators(node)),
  comparison_operator(node) {
    // A condition is forced as a whole, or is a loop's, which would only never end.
    const outer = node
      .ancestors()
      .find((each) => !/^(parenthesized_expression|(boolean|not)_operator)$/.test(kindOf(each)))
    return [
      ...swappedOperators(node),
      ...(/^(if|elif|while|conditional)_/.test(kindOf(outer)) ? [] : ['True', 'False']),
    ]
  },
  boolean_operator(node) {
    const isNested = kindOf(node.parent()) === 'boolean_operator'
    const others = swappedOperators(node).map(({ replacement }) => (isNested ? `(${replacement})` : replacement))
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
  dictionary: (node) => spreadVariants(namedChildren(node).map(textOf), '**').map((members) => `{${members}}`),
  list: (node) => (namedChildren(node).length === 0 ? ['["?"]'] : [{ replacement: '[]', kind: 'emptied' }]),
}

function swappedOperators(node: SyntaxNode) {
  const operators = node.children().filter((child) => !child.isNamed())
  return operators.flatMap((operator) => swapOperator(node, operator, kindOf(operator)))
}

function number(node: SyntaxNode): ExpressionVariant[] {
  const isLimit = kindOf(node.parent()) === 'comparison_operator' && /[<>]/.test(textOf(node.parent()))
  return adjacentNumbers(textOf(node), isLimit)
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
  const bare = isChoice ? plain : droppableCalls.test(textOf(callee)) ? plain.slice(0, 1) : []
  return [
    ...(name ? oppositesOf(textOf(name)).map((other) => replaceInside(node, name, other)) : []),
    ...(droppableMethods.test(textOf(method)) ? [textOf(fieldOf(callee, 'object'))] : []),
    ...bare.map((part) => (/_operator$|^conditional/.test(kindOf(part)) ? `(${textOf(part)})` : textOf(part))),
  ]
}
