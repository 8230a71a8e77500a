import {
  containsNode,
  enclosingNode,
  fieldOf,
  findByKind,
  isSameNode,
  kindOf,
  namedChildren,
  type SyntaxNode,
  textOf,
} from '../../support/index.js'
import { firstInBraces, replaceInside, statementsOf, wrapNode } from '../instrument.js'
import {
  adjacentNumbers,
  expressionEditor,
  lookUpOpposites,
  returnValueEdits,
  spreadVariants,
  swapOperator,
} from './edits.js'
import type { ExpressionVariant, FoundMutations, MutantEdit } from './mutant.js'

const functionKinds = [
  'function_declaration',
  'function_expression',
  'generator_function_declaration',
  'generator_function',
  'arrow_function',
  'method_definition',
]
export const functionKind = new RegExp(`^(${functionKinds.join('|')})$`)
const loopKinds = ['for_statement', 'for_in_statement', 'while_statement', 'do_statement']
const statementKinds = ['expression_statement', 'throw_statement', 'break_statement', 'continue_statement']

/** These are read by a compiler or a bundler, and must stay as they are written. */
const fixedKinds = /_type$|^(type_\w+|enum_declaration|ambient_declaration|decorator|import_statement)$/
const opaqueKinds =
  /^(call_expression|member_expression|subscript_expression|identifier|await_expression|binary_expression)$/

export function findJavaScriptMutations(root: SyntaxNode): FoundMutations {
  const kinds = [...functionKinds, ...statementKinds, 'return_statement', 'if_statement', 'ternary_expression']
  const nodes = findByKind(root, ...kinds, ...Object.keys(variants)).filter((node) => !enclosingNode(node, fixedKinds))
  const loopBodies = findByKind(root, ...loopKinds).flatMap((loop) => fieldOf(loop, 'body') ?? [])
  return {
    edits: nodes.flatMap(editsOf),
    counters: loopBodies.map((body) => wrapNode(body, '{__tieoffNote("turn");', '\n}')),
    functionOf: (node) => enclosingNode(node, functionKind),
    throwing: /^\{?\s*throw\b/,
  }
}

function editsOf(node: SyntaxNode): MutantEdit[] {
  const kind = kindOf(node)
  if (functionKind.test(kind)) return bodyEdits(node)
  if (kind === 'return_statement') return valueEdits(namedChildren(node)[0])
  if (statementKinds.includes(kind)) return removalEdits(node)
  if (kind === 'if_statement' || kind === 'ternary_expression') {
    const written = fieldOf(node, 'condition')
    const condition = kind === 'if_statement' ? namedChildren(written).at(-1) : written
    return condition ? expressionEdits(condition, ['true', 'false', ...nullishVariants(condition)]) : []
  }
  return node.isNamed() ? expressionEdits(node, variants[kind]?.(node) ?? []) : []
}

/** Variants that confuse `false`, `0` and `''` with an absent value. A local flag is never absent. */
function nullishVariants(condition: SyntaxNode): string[] {
  const [, not, name = '', operator] =
    /^(!?)([\w$]+(?:\??\.[\w$]+)*)(?: ([=!])==? (?:undefined|null))?$/.exec(textOf(condition)) ?? []
  if (operator) return not ? [] : [operator === '=' ? `!${name}` : name]
  const parameters = textOf(fieldOf(enclosingNode(condition, functionKind), 'parameters')).match(/[\w$]+/g)
  const isGiven = (name.includes('.') && !/\.(length|size)$/.test(name)) || parameters?.includes(name)
  return isGiven ? [`${name} ${not ? '==' : '!='} null`] : []
}

// A call, because a bracket at the start of a line would join it to the line above.
const expressionEdits = expressionEditor((node, replacement, id) =>
  wrapNode(node, ` __tieoffSame(__tieoffOn(${id}) ? (${replacement}) : (`, '))'),
)

function bodyEdits(owner: SyntaxNode): MutantEdit[] {
  const body = fieldOf(owner, 'body')
  if (!body || textOf(fieldOf(owner, 'name')) === 'constructor') return []
  if (kindOf(body) !== 'statement_block')
    return [...expressionEdits(body, [{ replacement: 'undefined', kind: 'emptied' }]), ...valueEdits(body)]
  if (statementsOf(body).length === 0) return []
  const wrap = (id: number) => firstInBraces(body, `if (__tieoffOn(${id})) return`)
  return [{ node: body, replacement: '{}', kind: 'emptied', wrap }]
}

/** Four mutants in the order of `value` in assets/audit/runtime.cjs. Only the one that fits the value's type is reached. */
function valueEdits(node: SyntaxNode | undefined): MutantEdit[] {
  if (!node || !opaqueKinds.test(kindOf(node)) || /^[<>=!]/.test(textOf(fieldOf(node, 'operator')))) return []
  const text = /^(binary|await)/.test(kindOf(node)) ? `(${textOf(node)})` : textOf(node)
  const replacements = [`!${text}`, `${text} + 1`, `${text} + "?"`, `${text}.flatMap((x) => [x, x])`]
  return returnValueEdits(node, '__tieoffValue', replacements)
}

function removalEdits(node: SyntaxNode): MutantEdit[] {
  const isStatement = kindOf(node) === 'expression_statement'
  const isNeeded = /^(super\(|['"]|console\.)/.test(textOf(node)) || kindOf(node.parent()) === 'for_statement'
  if (isNeeded || !enclosingNode(node, functionKind)) return []
  // A statement may end in a comment.
  const wrap = (id: number) => wrapNode(node, `{if (!__tieoffOn(${id})) {`, '\n}}')
  return [{ node, replacement: ';', kind: isStatement ? 'removal' : 'logic', wrap }]
}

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
const variants: Record<string, (node: SyntaxNode) => ExpressionVariant[]> = {
  binary_expression: binaryVariants,
  augmented_assignment_expression: swappedOperators,
  update_expression: swappedOperators,
  unary_expression: (node) => (/^[!-]/.test(textOf(node)) ? [textOf(fieldOf(node, 'argument'))] : []),
  call_expression: callVariants,
  true: literal(() => ['false']),
  false: literal(() => ['true']),
  // Not the empty string, which a mere test of truth would notice.
  string: literal((node) => (/^.\?.$/.test(textOf(node)) ? [] : ['"?"'])),
  template_string: literal(() => ['"?"']),
  number: literal((node) => {
    const isLimit = /^[<>]=?$/.test(textOf(fieldOf(node.parent(), 'operator')))
    return adjacentNumbers(textOf(node), isLimit)
  }),
  regex: literal(regexVariants),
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
    const isPath =
      kindOf(parent) === 'arguments' && /^(require(\.\w+)?|import|new URL)\(/.test(textOf(parent?.parent()))
    return holdsValues.test(kindOf(parent)) && !isName && !isPath ? make(node) : []
  }
}

function swappedOperators(node: SyntaxNode) {
  const operator = fieldOf(node, 'operator')
  if (!operator || textOf(operator) === 'in') return []
  const isText = ['left', 'right'].some((side) => /string$/.test(kindOf(fieldOf(node, side))))
  return swapOperator(node, operator).filter(({ other }) => !(isText && other.startsWith('-')))
}

function binaryVariants(node: SyntaxNode): ExpressionVariant[] {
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

function callVariants(node: SyntaxNode): string[] {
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

function regexVariants(node: SyntaxNode): string[] {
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
