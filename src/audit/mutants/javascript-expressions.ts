import {
  containsNode,
  fieldOf,
  isSameNode,
  kindOf,
  namedChildren,
  type SyntaxNode,
  textOf,
} from '../../support/index.js'
import { replaceInside } from '../instrument.js'
import { adjacentNumbers, lookUpOpposites, spreadVariants, swapOperator } from './edits.js'
import type { ExpressionVariant } from './mutant.js'

const oppositesOf = lookUpOpposites([
  'startsWith endsWith',
  'toUpperCase toLowerCase',
  'trimStart trimEnd',
  'padStart padEnd',
  'min max',
  'floor ceil',
  'round floor',
  'some every',
  'push unshift',
  'pop shift',
  'indexOf lastIndexOf',
  'find findLast',
])
const droppableMethods =
  /^(trim\w*|to(Upper|Lower)Case|filter|sort|toSorted|reverse|slice|substr(ing)?|replace(All)?|pad\w+|flat)$/
const holdsValues =
  /^(arguments|array|pair|variable_declarator|return_statement|arrow_function|\w+_expression|assignment_pattern|object_assignment_pattern|required_parameter|public_field_definition|switch_case)$/

/** By kind of node. */
export const variants: Record<string, (node: SyntaxNode) => ExpressionVariant[]> = {
  binary_expression: binary,
  augmented_assignment_expression: swappedOperators,
  update_expression: swappedOperators,
  unary_expression: (node) => (/^[!-]/.test(textOf(node)) ? [textOf(fieldOf(node, 'argument'))] : []),
  call_expression: call,
  true: literal(() => ['false']),
  false: literal(() => ['true']),
  // Not the empty string, which a mere test of truth would notice.
  string: literal((node) => (/^.\?.$/.test(textOf(node)) ? [] : ['"?"'])),
  template_string: literal(() => ['"?"']),
  number: literal((node) => {
    const isLimit = /^[<>]=?$/.test(textOf(fieldOf(node.parent(), 'operator')))
    return adjacentNumbers(textOf(node), isLimit)
  }),
  regex: literal(pattern),
  object: (node) => spreadVariants(namedChildren(node).map(textOf), '...').map((members) => `{ ${members} }`),
  array: literal((node) => {
    const [first, ...others] = namedChildren(node)
    if (!first) return ['["?"]']
    const isCopy = kindOf(first) === 'spread_element' && others.length === 0
    return isCopy ? [textOf(first).slice(3)] : [{ replacement: '[]', kind: 'emptied' }]
  }),
}

/** Leaves a literal alone where it is a name: a key, a module's path or a template's text. */
function literal(make: (node: SyntaxNode) => ExpressionVariant[]): typeof make {
  return (node) => {
    const parent = node.parent()
    const isName = ['key', 'name', 'arguments'].some((field) => isSameNode(fieldOf(parent, field), node))
    const isPath = /^(require(\.\w+)?|import|new URL)\(/.test(
      kindOf(parent) === 'arguments' ? textOf(parent?.parent()) : '',
    )
    return holdsValues.test(kindOf(parent)) && !isName && !isPath ? make(node) : []
  }
}

function swappedOperators(node: SyntaxNode) {
  const operator = fieldOf(node, 'operator')
  if (!operator || textOf(operator) === 'in') return []
  const isText = ['left', 'right'].some((side) => /string$/.test(kindOf(fieldOf(node, side))))
  return swapOperator(node, operator).filter(({ other }) => !(isText && other.startsWith('-')))
}

function binary(node: SyntaxNode): ExpressionVariant[] {
  const operator = textOf(fieldOf(node, 'operator'))
  if (/^([<>]=?|[=!]==?|in|instanceof)$/.test(operator) && !isInCondition(node))
    return [...swappedOperators(node), 'true', 'false']
  if (!/^(&&|\|\||\?\?)$/.test(operator)) return swappedOperators(node)
  const [left, right] = [fieldOf(node, 'left'), fieldOf(node, 'right')]
  // `a ?? b || c` is a syntax error.
  const mixes = operator === '??' && kindOf(left) === 'binary_expression'
  const isNested = kindOf(node.parent()) === 'binary_expression'
  const others = mixes
    ? []
    : swappedOperators(node).map(({ replacement }) => (isNested ? `(${replacement})` : replacement))
  return [...others, textOf(left), textOf(right)]
}

function call(node: SyntaxNode): string[] {
  const callee = fieldOf(node, 'function')
  const [receiver, method] = [textOf(fieldOf(callee, 'object')), fieldOf(callee, 'property')]
  if (!method || receiver === 'super' || /\?\./.test(textOf(callee))) return []
  const name = textOf(method)
  const operands = receiver === 'Math' && /^(abs|round|floor|ceil|trunc|min|max)$/.test(name)
  const bare = operands
    ? namedChildren(fieldOf(node, 'arguments')).filter((part) => kindOf(part) !== 'spread_element')
    : []
  return [
    ...oppositesOf(name).map((other) => replaceInside(node, method, other)),
    ...(droppableMethods.test(name) ? [receiver] : []),
    ...bare.map((part) => (/^(binary|ternary)/.test(kindOf(part)) ? `(${textOf(part)})` : textOf(part))),
  ]
}

function pattern(node: SyntaxNode): string[] {
  const text = textOf(node)
  const edits = [/(?<=^\/)\^(?!\/)/, /(?<=.[^\\])\$(?=\/\w*$)/, /(?<=\]|\\[dws])\+/, /g(?=\w*$)/, /i(?=\w*$)/]
  return ['/(?!)/', ...edits.map((edit) => text.replace(edit, '')).filter((other) => other !== text)]
}

/** A condition is forced as a whole, or is a loop's, which would only never end. */
function isInCondition(node: SyntaxNode): boolean {
  const outer = node.ancestors().find((each) => !/^(parenthesized|binary|unary)_expression$/.test(kindOf(each)))
  const condition = fieldOf(outer, 'condition')
  return condition !== undefined && containsNode(condition, node)
}
