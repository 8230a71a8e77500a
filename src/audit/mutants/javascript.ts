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
import { firstInBraces, statementsOf } from '../instrument.js'
import { type Wrap, wrapNode } from '../wraps.js'
import { expressionKinds, variantsOf } from './javascript-expressions.js'
import type { FoundMutations, MutantEdit, MutantKind } from './mutant.js'

const functionKinds = [
  'function_declaration',
  'function_expression',
  'generator_function_declaration',
  'generator_function',
  'arrow_function',
  'method_definition',
]
export const isFunction = new RegExp(`^(${functionKinds.join('|')})$`)
const loopKinds = ['for_statement', 'for_in_statement', 'while_statement', 'do_statement']
const statementKinds = ['expression_statement', 'throw_statement', 'break_statement', 'continue_statement']

/** These are read by a compiler or a bundler, and must stay as they are written. */
const isFixed = /_type$|^(type_\w+|enum_declaration|ambient_declaration|decorator|import_statement)$/
const isOpaque =
  /^(call_expression|member_expression|subscript_expression|identifier|await_expression|binary_expression)$/

export function scriptMutations(root: SyntaxNode): FoundMutations {
  const kinds = [...functionKinds, ...statementKinds, 'return_statement', 'if_statement', 'ternary_expression']
  const nodes = findByKind(root, ...kinds, ...expressionKinds).filter((node) => !enclosingNode(node, isFixed))
  return {
    edits: nodes.flatMap(editsOf),
    counters: findByKind(root, ...loopKinds).flatMap(counterOf),
    functionOf: (node) => enclosingNode(node, isFunction),
    guardOf(node) {
      const guard = enclosingNode(node, /^if_statement$/)
      const condition = fieldOf(guard, 'condition')
      const throws = /^\{?\s*throw\b/.test(textOf(fieldOf(guard, 'consequence')))
      return condition && throws && containsNode(condition, node) ? guard : undefined
    },
  }
}

function editsOf(node: SyntaxNode): MutantEdit[] {
  const kind = kindOf(node)
  if (isFunction.test(kind)) return bodyEdits(node)
  if (kind === 'return_statement') return shifted(namedChildren(node)[0])
  if (statementKinds.includes(kind)) return removal(node)
  if (kind === 'if_statement' || kind === 'ternary_expression') {
    const written = fieldOf(node, 'condition')
    const condition = kind === 'if_statement' ? namedChildren(written).at(-1) : written
    return condition ? ['true', 'false', ...mistaken(condition)].map((value) => switched(condition, value)) : []
  }
  return variantsOf(node).map(({ replacement, ...rest }) => ({ ...switched(node, replacement), ...rest }))
}

/** Takes `false`, `0` and `''` for absent, or the other way round. A local flag is never absent. */
function mistaken(condition: SyntaxNode): string[] {
  const [, not, name = '', operator] =
    /^(!?)([\w$]+(?:\??\.[\w$]+)*)(?: ([=!])==? (?:undefined|null))?$/.exec(textOf(condition)) ?? []
  if (operator) return not ? [] : [operator === '=' ? `!${name}` : name]
  const parameters = textOf(fieldOf(enclosingNode(condition, isFunction), 'parameters')).match(/[\w$]+/g)
  const isGiven = (name.includes('.') && !/\.(length|size)$/.test(name)) || parameters?.includes(name)
  return isGiven ? [`${name} ${not ? '==' : '!='} null`] : []
}

// A call, because a bracket at the start of a line would join it to the line above.
function switched(node: SyntaxNode, replacement: string, kind: MutantKind = 'logic'): MutantEdit {
  const wrap = (id: number) => wrapNode(node, ` __tieoffSame(__tieoffOn(${id}) ? (${replacement}) : (`, '))')
  return { node, replacement, kind, wrap }
}

function bodyEdits(owner: SyntaxNode): MutantEdit[] {
  const body = fieldOf(owner, 'body')
  if (!body || textOf(fieldOf(owner, 'name')) === 'constructor') return []
  if (kindOf(body) !== 'statement_block') return [switched(body, 'undefined', 'emptied'), ...shifted(body)]
  if (statementsOf(body).length === 0) return []
  const wrap = (id: number) => firstInBraces(body, `if (__tieoffOn(${id})) return`)
  return [{ node: body, replacement: '{}', kind: 'emptied', wrap }]
}

/** Four mutants in the order of `value` in assets/audit/runtime.cjs. Only the one that fits the value's type is reached. */
function shifted(node: SyntaxNode | undefined): MutantEdit[] {
  if (!node || !isOpaque.test(kindOf(node)) || /^[<>=!]/.test(textOf(fieldOf(node, 'operator')))) return []
  const text = /^(binary|await)/.test(kindOf(node)) ? `(${textOf(node)})` : textOf(node)
  return [`!${text}`, `${text} + 1`, `${text} + "?"`, `${text}.flatMap((x) => [x, x])`].map((replacement, index) => ({
    node,
    replacement,
    kind: 'value',
    wrap: (id) => (index === 0 ? wrapNode(node, ` __tieoffValue(${id}, `, ')') : undefined),
  }))
}

function removal(node: SyntaxNode): MutantEdit[] {
  const isStatement = kindOf(node) === 'expression_statement'
  const isNeeded = /^(super\(|['"]|console\.)/.test(textOf(node)) || kindOf(node.parent()) === 'for_statement'
  if (isNeeded || !enclosingNode(node, isFunction)) return []
  // A statement may end in a comment.
  const wrap = (id: number) => wrapNode(node, `{if (!__tieoffOn(${id})) {`, '\n}}')
  return [{ node, replacement: ';', kind: isStatement ? 'removal' : 'logic', wrap }]
}

function counterOf(loop: SyntaxNode): Wrap[] {
  const body = fieldOf(loop, 'body')
  return body ? [wrapNode(body, '{__tieoffNote("turn");', '\n}')] : []
}
