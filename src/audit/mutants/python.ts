import {
  containsNode,
  enclosingNode,
  fieldOf,
  findByKind,
  kindOf,
  namedChildren,
  type SyntaxNode,
  textOf,
} from '../../support/index.js'
import { firstInPythonBlock, indentOf, replaceInside, statementsOf, wrapNode } from '../instrument.js'
import {
  adjacentNumbers,
  expressionEditor,
  lookUpOpposites,
  returnValueEdits,
  spreadVariants,
  swapOperator,
} from './edits.js'
import type { ExpressionVariant, FoundMutations, MutantEdit } from './mutant.js'

const conditionKinds = ['if_statement', 'elif_clause', 'if_clause', 'conditional_expression']
const statementKinds = ['expression_statement', 'raise_statement', 'break_statement', 'continue_statement']

/** No other expression may stand in these, or its quotes would clash with theirs. */
const fixedKinds = /^(type|case_pattern|string|concatenated_string|decorator|delete_statement|as_pattern_target)$/
const opaqueKinds = /^(call|attribute|subscript|identifier|await|binary_operator|boolean_operator)$/

export function findPythonMutations(root: SyntaxNode, text: string): FoundMutations {
  const kinds = [...conditionKinds, ...statementKinds, 'function_definition', 'return_statement']
  const nodes = findByKind(root, ...kinds, ...Object.keys(variants)).filter((node) => !enclosingNode(node, fixedKinds))
  const loops = findByKind(root, 'for_statement', 'while_statement')
  return {
    edits: nodes.flatMap((node) => editsOf(node, text)),
    counters: loops.flatMap((loop) => firstInPythonBlock(fieldOf(loop, 'body'), text, '_tieoff_note("turn")') ?? []),
    functionOf,
    throwing: /^raise\b/,
  }
}

/** A default value is outside its function: it is worked out when the module loads. */
function functionOf(node: SyntaxNode): SyntaxNode | undefined {
  return node.ancestors().find((owner) => {
    const body = /^(function_definition|lambda)$/.test(kindOf(owner)) && fieldOf(owner, 'body')
    return body && containsNode(body, node)
  })
}

function editsOf(node: SyntaxNode, text: string): MutantEdit[] {
  const kind = kindOf(node)
  if (kind === 'function_definition') return bodyEdits(node, text)
  if (kind === 'return_statement') return valueEdits(namedChildren(node)[0])
  if (statementKinds.includes(kind)) return [...removalEdits(node, text), ...signEdits(node)]
  if (conditionKinds.includes(kind)) {
    const condition = namedChildren(node)[kind === 'conditional_expression' ? 1 : 0]
    const isImportGuard = /__name__|TYPE_CHECKING/.test(textOf(condition))
    if (!condition || isImportGuard) return []
    return expressionEdits(condition, ['True', 'False', ...nullishVariants(condition)])
  }
  const statement = enclosingNode(node, /_statement$/)
  if (/^(__\w+__\b|if __name__)/.test(textOf(statement)) && !functionOf(node)) return []
  return expressionEdits(node, variants[kind]?.(node) ?? [])
}

/** Variants that confuse `False`, `0` and `''` with `None`. A local flag is never `None`. */
function nullishVariants(condition: SyntaxNode): string[] {
  const [, not, name = '', operator] = /^(not )?([\w.]+)(?: (is|is not) None)?$/.exec(textOf(condition)) ?? []
  if (operator) return not ? [] : [operator === 'is' ? `not ${name}` : name]
  const parameters = textOf(fieldOf(functionOf(condition), 'parameters')).match(/\w+/g)
  return name.includes('.') || parameters?.includes(name) ? [`${name} is ${not ? '' : 'not '}None`] : []
}

const expressionEdits = expressionEditor((node, replacement, id) =>
  wrapNode(node, `((${replacement}) if _tieoff_on(${id}) else (`, '))'),
)

function bodyEdits(owner: SyntaxNode, text: string): MutantEdit[] {
  const body = fieldOf(owner, 'body')
  const [first] = statementsOf(body)
  const isStub =
    /^(pass|\.\.\.|raise NotImplemented)/.test(textOf(first)) || textOf(fieldOf(owner, 'name')) === '__init__'
  if (!first || isStub || indentOf(first, text) === undefined) return []
  const wrap = (id: number) => firstInPythonBlock(body, text, `if _tieoff_on(${id}): return`)
  return [{ node: first, replacement: 'return', kind: 'emptied', wrap }]
}

/** Four mutants in the order of `value` in assets/audit/tieoff_audit_runtime.py. Only the one that fits is reached. */
function valueEdits(node: SyntaxNode | undefined): MutantEdit[] {
  if (!node || !opaqueKinds.test(kindOf(node))) return []
  const text = /_operator$/.test(kindOf(node)) ? `(${textOf(node)})` : textOf(node)
  return returnValueEdits(node, '_tieoff_value', [`not ${text}`, `${text} + 1`, `${text} + "?"`, `${text} * 2`])
}

function removalEdits(node: SyntaxNode, text: string): MutantEdit[] {
  const [inner] = namedChildren(node)
  const isStatement = kindOf(node) === 'expression_statement'
  // Without a local variable, the next line would only crash.
  const isBinding = kindOf(inner) === 'assignment' && !/^(attribute|subscript)$/.test(kindOf(fieldOf(inner, 'left')))
  const hasNoEffect = /^(string|ellipsis)$/.test(kindOf(inner)) || /^_?(log(ger|ging)?)\./i.test(textOf(node))
  if (isBinding || hasNoEffect || !functionOf(node) || indentOf(node, text) === undefined) return []
  const wrap = (id: number) => wrapNode(node, `if not _tieoff_on(${id}): `)
  return [{ node, replacement: 'pass', kind: isStatement ? 'removal' : 'logic', wrap }]
}

/** `+=` makes a statement, which cannot be switched in place, so its operand changes sign. */
function signEdits(node: SyntaxNode): MutantEdit[] {
  const operator = fieldOf(namedChildren(node)[0], 'operator')
  const right = fieldOf(namedChildren(node)[0], 'right')
  if (!right || !/^[+-]=$/.test(textOf(operator)) || /string$|^list/.test(kindOf(right))) return []
  return expressionEdits(right, [`-(${textOf(right)})`])
}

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
const logicKinds = /^(parenthesized_expression|(boolean|not)_operator)$/
const droppableCalls = /^(abs|round|sorted|reversed|list|set|dict|int|str|float|(copy\.)?(deep)?copy)$/

/** By kind of node. */
const variants: Record<string, (node: SyntaxNode) => ExpressionVariant[]> = {
  binary_operator: (node) => (/string$/.test(kindOf(fieldOf(node, 'left'))) ? [] : swappedOperators(node)),
  comparison_operator(node) {
    // A condition is forced as a whole, or is a loop's, which would only never end.
    const outer = node.ancestors().find((each) => !logicKinds.test(kindOf(each)))
    const isInCondition = /^(if|elif|while|conditional)_/.test(kindOf(outer))
    return [...swappedOperators(node), ...(isInCondition ? [] : ['True', 'False'])]
  },
  boolean_operator(node) {
    const isNested = kindOf(node.parent()) === 'boolean_operator'
    const others = swappedOperators(node).map(({ replacement }) => (isNested ? `(${replacement})` : replacement))
    return [...others, ...namedChildren(node).map(textOf)]
  },
  not_operator: (node) => [textOf(fieldOf(node, 'argument'))],
  unary_operator: (node) => (textOf(node).startsWith('-') ? [textOf(fieldOf(node, 'argument'))] : []),
  call: callVariants,
  true: () => ['False'],
  false: () => ['True'],
  integer: numberVariants,
  float: numberVariants,
  string: stringVariants,
  concatenated_string: stringVariants,
  dictionary: (node) => spreadVariants(namedChildren(node).map(textOf), '**').map((members) => `{${members}}`),
  list: (node) => (namedChildren(node).length === 0 ? ['["?"]'] : [{ replacement: '[]', kind: 'emptied' }]),
}

function swappedOperators(node: SyntaxNode) {
  const operators = node.children().filter((child) => !child.isNamed())
  return operators.flatMap((operator) => swapOperator(node, operator, kindOf(operator)))
}

function numberVariants(node: SyntaxNode): ExpressionVariant[] {
  const isLimit = kindOf(node.parent()) === 'comparison_operator' && /[<>]/.test(textOf(node.parent()))
  return adjacentNumbers(textOf(node), isLimit)
}

/** Not the empty string, which a mere test of truth would notice; nor `?`, which is no regular expression. */
function stringVariants(node: SyntaxNode): string[] {
  if (kindOf(node.parent()) === 'expression_statement') return []
  return [/^r?b/i.test(textOf(node)) ? 'b"XX"' : '"XX"']
}

function callVariants(node: SyntaxNode): string[] {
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
