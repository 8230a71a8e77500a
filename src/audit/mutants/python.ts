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
import { firstInSuite, indentOf, statementsOf } from '../instrument.js'
import { wrapNode } from '../wraps.js'
import type { FoundMutations, MutantEdit } from './mutant.js'
import { expressionKinds, variantsOf } from './python-expressions.js'

const conditionKinds = ['if_statement', 'elif_clause', 'if_clause', 'conditional_expression']
const statementKinds = ['expression_statement', 'raise_statement', 'break_statement', 'continue_statement']

/** No other expression may stand in these, or its quotes would clash with theirs. */
const isFixed = /^(type|case_pattern|string|concatenated_string|decorator|delete_statement|as_pattern_target)$/
const isOpaque = /^(call|attribute|subscript|identifier|await|binary_operator|boolean_operator)$/

export function pythonMutations(root: SyntaxNode, text: string): FoundMutations {
  const kinds = [...conditionKinds, ...statementKinds, 'function_definition', 'return_statement']
  const nodes = findByKind(root, ...kinds, ...expressionKinds).filter((node) => !enclosingNode(node, isFixed))
  const loops = findByKind(root, 'for_statement', 'while_statement')
  return {
    edits: nodes.flatMap((node) => editsOf(node, text)),
    counters: loops.flatMap((loop) => firstInSuite(fieldOf(loop, 'body'), text, '_tieoff_note("turn")') ?? []),
    functionOf,
    guardOf(node) {
      const guard = enclosingNode(node, /^(if_statement|elif_clause)$/)
      const condition = fieldOf(guard, 'condition')
      const raises = /^raise\b/.test(textOf(fieldOf(guard, 'consequence')))
      return condition && raises && containsNode(condition, node) ? guard : undefined
    },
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
  if (kind === 'function_definition') return emptied(node, text)
  if (kind === 'return_statement') return shifted(namedChildren(node)[0])
  if (statementKinds.includes(kind)) return [...removal(node, text), ...reversed(node)]
  if (conditionKinds.includes(kind)) {
    const condition = namedChildren(node)[kind === 'conditional_expression' ? 1 : 0]
    const isPlumbing = /__name__|TYPE_CHECKING/.test(textOf(condition))
    return condition && !isPlumbing
      ? ['True', 'False', ...mistaken(condition)].map((value) => switched(condition, value))
      : []
  }
  const statement = enclosingNode(node, /_statement$/)
  if (/^(__\w+__\b|if __name__)/.test(textOf(statement)) && !functionOf(node)) return []
  return variantsOf(node).map(({ replacement, ...rest }) => ({ ...switched(node, replacement), ...rest }))
}

/** Takes `False`, `0` and `''` for `None`, or the other way round. A local flag is never `None`. */
function mistaken(condition: SyntaxNode): string[] {
  const [, not, name = '', operator] = /^(not )?([\w.]+)(?: (is|is not) None)?$/.exec(textOf(condition)) ?? []
  if (operator) return not ? [] : [operator === 'is' ? `not ${name}` : name]
  const parameters = textOf(fieldOf(functionOf(condition), 'parameters')).match(/\w+/g)
  return name.includes('.') || parameters?.includes(name) ? [`${name} is ${not ? '' : 'not '}None`] : []
}

function switched(node: SyntaxNode, replacement: string): MutantEdit {
  const wrap = (id: number) => wrapNode(node, `((${replacement}) if _tieoff_on(${id}) else (`, '))')
  return { node, replacement, kind: 'logic', wrap }
}

function emptied(owner: SyntaxNode, text: string): MutantEdit[] {
  const body = fieldOf(owner, 'body')
  const [first] = statementsOf(body)
  const isStub =
    /^(pass|\.\.\.|raise NotImplemented)/.test(textOf(first)) || textOf(fieldOf(owner, 'name')) === '__init__'
  if (!first || isStub || indentOf(first, text) === undefined) return []
  const wrap = (id: number) => firstInSuite(body, text, `if _tieoff_on(${id}): return`)
  return [{ node: first, replacement: 'return', kind: 'emptied', wrap }]
}

/** Four mutants in the order of `value` in assets/audit/tieoff_audit_runtime.py. Only the one that fits is reached. */
function shifted(node: SyntaxNode | undefined): MutantEdit[] {
  if (!node || !isOpaque.test(kindOf(node))) return []
  const text = /_operator$/.test(kindOf(node)) ? `(${textOf(node)})` : textOf(node)
  return [`not ${text}`, `${text} + 1`, `${text} + "?"`, `${text} * 2`].map((replacement, index) => ({
    node,
    replacement,
    kind: 'value',
    wrap: (id) => (index === 0 ? wrapNode(node, ` _tieoff_value(${id}, `, ')') : undefined),
  }))
}

function removal(node: SyntaxNode, text: string): MutantEdit[] {
  const [inner] = namedChildren(node)
  const isStatement = kindOf(node) === 'expression_statement'
  // Without a local variable, the next line would only crash.
  const isBinding = kindOf(inner) === 'assignment' && !/^(attribute|subscript)$/.test(kindOf(fieldOf(inner, 'left')))
  const isIdle = /^(string|ellipsis)$/.test(kindOf(inner)) || /^_?(log(ger|ging)?)\./i.test(textOf(node))
  if (isBinding || isIdle || !functionOf(node) || indentOf(node, text) === undefined) return []
  const wrap = (id: number) => wrapNode(node, `if not _tieoff_on(${id}): `)
  return [{ node, replacement: 'pass', kind: isStatement ? 'removal' : 'logic', wrap }]
}

/** `+=` makes a statement, which cannot be switched in place, so its operand changes sign. */
function reversed(node: SyntaxNode): MutantEdit[] {
  const operator = fieldOf(namedChildren(node)[0], 'operator')
  const right = fieldOf(namedChildren(node)[0], 'right')
  if (!right || !/^[+-]=$/.test(textOf(operator)) || /string$|^list/.test(kindOf(right))) return []
  return [switched(right, `-(${textOf(right)})`)]
}
