import { containsNode, enclosingNode, kindOf, type SyntaxNode, startOf, textOf } from '../../support/index.js'
import { namesIn } from './test-file.js'

/** What it takes to tell whether an expression depends on anything outside the test. */
export interface VariableScope {
  /** Names that the language provides, and that read no state. */
  isBuiltin(name: string): boolean
  /** The variables that an expression reads. */
  variablesIn(node: SyntaxNode): SyntaxNode[]
  /** Every assignment to a plain name in the file. */
  bindings: { name: SyntaxNode; value: SyntaxNode | undefined }[]
  root: SyntaxNode
  functionKind: RegExp
  assertions: SyntaxNode[]
}

const primitive = /^(number|integer|float|string|true|false|null|none|undefined|binary_\w+|unary_\w+)$/

/** Whether the test itself decides an expression's value, so that no change to the project could alter it. */
export function isConstant(node: SyntaxNode, scope: VariableScope, depth = 0): boolean {
  return scope.variablesIn(node).every((variable) => {
    const name = textOf(variable)
    const owner = enclosingNode(variable, scope.functionKind) ?? scope.root
    const bindings = scope.bindings.filter(
      (binding) => textOf(binding.name) === name && containsNode(owner, binding.name),
    )
    const [only] = bindings
    if (!only) return scope.isBuiltin(name)
    if (bindings.length > 1 || !only.value || depth > 5 || !isConstant(only.value, scope, depth + 1)) return false
    // An object that is handed to anything else may come back changed.
    const isKept = (use: SyntaxNode) =>
      startOf(use) === startOf(only.name) || scope.assertions.some((each) => isAlone(use, each, scope))
    const isPrimitive = primitive.test(kindOf(only.value)) && !/[[{(]/.test(textOf(only.value))
    return isPrimitive || scope.variablesIn(owner).every((use) => textOf(use) !== name || isKept(use))
  })
}

/** Whether a variable stands in an assertion without being passed to a function of the project's. */
function isAlone(use: SyntaxNode, assertion: SyntaxNode, scope: VariableScope): boolean {
  const isForeignCall = (outer: SyntaxNode) => {
    const [name = ''] = /^(call|call_expression|new_expression)$/.test(kindOf(outer)) ? namesIn(outer) : ['expect']
    return !/^(expect|assert|self|t)$/.test(name) && name !== textOf(use) && !scope.isBuiltin(name)
  }
  if (!containsNode(assertion, use)) return false
  return !use.ancestors().some((outer) => containsNode(assertion, outer) && isForeignCall(outer))
}
