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
  withoutBrackets,
} from '../../support/index.js'
import { isConstant, type VariableScope } from './is-constant.js'
import { type AssertionStrength, strongest } from './test-file.js'

const asserts = /(^|\.)_?assert\w*$|^(pytest\.)?(raises|warns|deprecated_call)$|^(\w+_regression|snapshot)\./
const types = 'int|float|str|bool|bytes|list|dict|set|tuple|object'
const builtin = new RegExp(`^(${types}|len|sum|min|max|abs|round|sorted|range|type|isinstance|any|all|math)$`)
const plainTypes = `[(, |]*((${types})[, |)]*)+`
const presence = new RegExp(
  `( is not | != )None$|^(callable|hasattr)\\(|^isinstance\\(.*, ${plainTypes}$|^type\\(.*\\) (is|==) (${types})$|^len\\(.*\\) >= 0$`,
  's',
)
const tellsValue = /^(not |all\(|any\()|\.(startswith|endswith|match|search|fullmatch|exists|equals|\w*close)\(/
const onMock = /\.(called|call_count|await_count|call_args\w*|mock_calls|method_calls)\b/

/** `assert` statements, calls that assert, and `if … raise`. */
export function findAssertions(root: SyntaxNode, helpers: ReadonlySet<string>): SyntaxNode[] {
  return findByKind(root, 'assert_statement', 'call', 'if_statement').filter((node) => {
    if (kindOf(node) === 'assert_statement') return true
    if (kindOf(node) === 'if_statement')
      return /^(raise AssertionError|(pytest|self)\.fail\()/.test(textOf(fieldOf(node, 'consequence')))
    const callee = textOf(fieldOf(node, 'function'))
    return asserts.test(callee) && !helpers.has(callee.replace(/.*\./s, ''))
  })
}

/** `stubbed` are the values that mocks are told to answer with. */
export function strengthOf(node: SyntaxNode, scope: VariableScope, stubbed: string[]): AssertionStrength {
  if (isSwallowed(node)) return 'constant'
  const [condition] = kindOf(node) === 'assert_statement' ? namedChildren(node) : []
  if (condition) return conditionStrength(condition, scope, stubbed)
  const method = textOf(fieldOf(fieldOf(node, 'function'), 'attribute'))
  if (/^assert_(not_)?(called|awaited)(_once)?$/.test(method)) return 'called'
  if (/^assert_(called|awaited|any|has)_/.test(method)) return 'mock'
  const [subject, expected] = namedChildren(fieldOf(node, 'arguments'))
  if (!subject || !/^assert(?!Raises|Warns|Logs|NoLogs)[A-Z]/.test(method)) return 'value'
  if (method === 'assertTrue') return conditionStrength(subject, scope, stubbed)
  if ([subject, expected].every((operand) => !operand || isConstant(operand, scope))) return 'constant'
  if (method === 'assertIsNotNone') return 'presence'
  if (method === 'assertIsInstance') return new RegExp(`^${plainTypes}$`).test(textOf(expected)) ? 'presence' : 'loose'
  if (/^assertGreater/.test(method) && textOf(expected) === '0') return 'loose'
  return comparisonStrength(subject, expected, stubbed)
}

function conditionStrength(written: SyntaxNode, scope: VariableScope, stubbed: string[]): AssertionStrength {
  const node = withoutBrackets(written)
  const text = textOf(node)
  // `assert False` marks a place that must not be reached.
  if (isConstant(node, scope) || / or True$/.test(text)) return /^(False|0)$/.test(text) ? 'value' : 'constant'
  if (kindOf(node) === 'boolean_operator')
    return strongest(namedChildren(node).map((part) => conditionStrength(part, scope, stubbed))) ?? 'value'
  if (presence.test(text)) return 'presence'
  const [left, right] = kindOf(node) === 'comparison_operator' ? namedChildren(node) : []
  if (onMock.test(text)) return mockStrength(text)
  if (!left) return tellsValue.test(text) ? 'value' : 'loose'
  return / >=? 0$/.test(text) ? 'loose' : comparisonStrength(left, right, stubbed)
}

function mockStrength(text: string): AssertionStrength {
  return /call_args|_calls/.test(text) ? 'mock' : 'called'
}

function comparisonStrength(
  subject: SyntaxNode,
  expected: SyntaxNode | undefined,
  stubbed: string[],
): AssertionStrength {
  const [about, wanted] = [textOf(subject), textOf(expected)]
  if (about === wanted) return kindOf(subject) === 'identifier' ? 'constant' : 'loose'
  if (onMock.test(about + wanted)) return mockStrength(about + wanted)
  return stubbed.includes(wanted) || /\.return_value$/.test(wanted) ? 'mock' : 'value'
}

function isSwallowed(node: SyntaxNode): boolean {
  const attempt = enclosingNode(node, /^try_statement$/)
  const body = fieldOf(attempt, 'body')
  const swallows = (clause: SyntaxNode) =>
    /^except( (Base)?Exception| AssertionError)?( as \w+)?:\s*pass$/.test(textOf(clause))
  return body !== undefined && containsNode(body, node) && namedChildren(attempt).some(swallows)
}

export function buildScope(root: SyntaxNode, assertions: SyntaxNode[], imported: Map<string, string>): VariableScope {
  const bindingKinds = ['assignment', 'augmented_assignment', 'for_statement', 'nonlocal_statement']
  const bindings = findByKind(root, ...bindingKinds).flatMap((node) => {
    const target = fieldOf(node, 'left') ?? node
    const value = kindOf(node) === 'assignment' && kindOf(target) === 'identifier' ? fieldOf(node, 'right') : undefined
    return findByKind(target, 'identifier').map((name) => ({ name, value }))
  })
  const isLabel = (name: SyntaxNode) =>
    ['attribute', 'name'].some((field) => isSameNode(fieldOf(name.parent(), field), name))
  return {
    isBuiltin: (name) => builtin.test(name) && (imported.get(name) ?? name) === name,
    variablesIn: (node) => findByKind(node, 'identifier').filter((name) => !isLabel(name)),
    bindings,
    root,
    functionKind: /^function_definition$/,
    assertions,
  }
}
