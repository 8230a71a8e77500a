import {
  enclosingNode,
  fieldOf,
  findByKind,
  kindOf,
  namedChildren,
  type SyntaxNode,
  textOf,
} from '../../support/index.js'
import { firstInBraces, statementsOf } from '../instrument.js'
import { wrapNode } from '../wraps.js'
import { expressionEditor, returnValueEdits } from './edits.js'
import { variants } from './javascript-expressions.js'
import type { FoundMutations, MutantEdit } from './mutant.js'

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
