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
import { functionKind } from '../mutants/javascript.js'
import { isConstant, type VariableScope } from './is-constant.js'
import { type AssertionStrength, strongest } from './test-file.js'

/** An assertion in any style, as what it is about, the words of its matcher, and what it expects. */
export interface ParsedAssertion {
  node: SyntaxNode
  subject: SyntaxNode | undefined
  matcher: string
  expected: SyntaxNode | undefined
}

const builtin =
  /^(undefined|NaN|Infinity|Math|JSON|Object|Array|String|Number|Boolean|Promise|Set|Map|Date|parse(Int|Float))$/
const onMock = /\.mock\.(calls|lastCall|results|callCount)|\.(called\w*|notCalled|callCount|(first|last)Call|getCall)\b/
const presence =
  /^(toBeDefined|not toBe(Undefined|Null)|exists?|not (undefined|null)|toBeTypeOf|an?|is(Defined|NotNull|Function|Object|Array|String|Number|Boolean)|typeOf)$/
const presenceCondition =
  /^typeof |^Array\.isArray\(|!==? (undefined|null)$|length >= 0$|instanceof (Object|Array|Function|Promise)$/
const noThrow = /^(not (toThrow\w*|throws?)|doesNot(Throw|Reject))$/
const requiredLibrary = /^require\(['"](?:node:)?(assert|chai)(\/strict)?['"]\)/
const truth = /^(ok|isOk|toBeTruthy|)$/

/** `imported` gives the module that each name of the file comes from. */
export function findAssertions(
  root: SyntaxNode,
  imported: Map<string, string>,
  helpers: ReadonlySet<string>,
): ParsedAssertion[] {
  return findByKind(root, 'call_expression', 'member_expression').flatMap((node): ParsedAssertion[] => {
    if (textOf(fieldOf(node, 'property')) === 'should') return chainFrom(node, fieldOf(node, 'object'))
    if (kindOf(node) !== 'call_expression') return []
    const callee = textOf(fieldOf(node, 'function')).replace(requiredLibrary, '$1')
    const [subject, expected] = namedChildren(fieldOf(node, 'arguments'))
    if (/^(\w+\.)?expect(\.(soft|poll))?$/.test(callee)) return chainFrom(node, subject)
    const [first = '', last = first] = /^(\w+)(?:(?:\.\w+)*\.(\w+))?$/.exec(callee)?.slice(1) ?? []
    const isAssert = /^((t|ctx|context|chai|sinon)\.)?assert(\.\w+)*$/.test(callee)
    const isFromAssert = /^(node:)?assert(\/strict)?$/.test(imported.get(first) ?? '')
    if (isAssert || isFromAssert)
      return [{ node, subject, matcher: /^(assert|strict)$/.test(last) ? '' : last, expected }]
    // An assertion that cannot be looked into is taken at its word.
    const isOpaque =
      /(^|\.)(assert\.\w+|(assert|expect)([A-Z]\w*)?|(get|find)(All)?By(Role|Text|Label\w*|TestId)|fail|unreachable)$/
    if (!isOpaque.test(callee) || helpers.has(last)) return []
    return [{ node, subject: undefined, matcher: 'opaque', expected }]
  })
}

/** Follows `expect(x)` out to the end of its matcher. With no matcher, it asserts nothing. */
function chainFrom(start: SyntaxNode, subject: SyntaxNode | undefined): ParsedAssertion[] {
  const words: string[] = []
  let [node, expected]: [SyntaxNode, SyntaxNode | undefined] = [start, undefined]
  for (let outer = node.parent(); outer && isSameNode(namedChildren(outer)[0], node); outer = node.parent()) {
    if (kindOf(outer) === 'member_expression') words.push(textOf(fieldOf(outer, 'property')))
    else if (kindOf(outer) === 'call_expression') expected = namedChildren(fieldOf(outer, 'arguments')).at(-1)
    else break
    node = outer
  }
  const matcher = words
    .filter((word) => !/^(to|be|been|is|that|have|has|deep|resolves|eventually)$/.test(word))
    .join(' ')
  const isUncalled = /^(not )?to[A-Z]\w+$/.test(matcher) && kindOf(node) === 'member_expression'
  return words.length > 0 && !isUncalled ? [{ node, subject, matcher, expected }] : []
}

/** `stubbed` are the values that mocks are told to answer with. */
export function strengthOf(
  { node, subject, matcher, expected }: ParsedAssertion,
  scope: VariableScope,
  stubbed: string[],
): AssertionStrength {
  if (!subject || /^(fail|opaque)$/.test(matcher)) return 'value'
  const [about, wanted] = [textOf(subject), textOf(expected)]
  const operands = truth.test(matcher) || !expected ? [subject] : [subject, expected]
  if (operands.every((operand) => isConstant(operand, scope)) || isSwallowed(node)) return 'constant'
  if (about === wanted) return kindOf(subject) === 'identifier' ? 'constant' : 'loose'
  if (/called|toHaveReturned/i.test(matcher) || onMock.test(about)) {
    const readsArguments = /With|calls\[|calls\.(at|map)|Call\b|\.args\b/.test(matcher + about)
    return readsArguments || /^\[/.test(wanted) ? 'mock' : 'called'
  }
  if (noThrow.test(matcher)) return 'no-throw'
  const isNegated = /^not/.test(matcher)
  if (presence.test(matcher) || /^typeof /.test(about) || /^expect\.any(thing)?\(\w*\)$/.test(wanted)) return 'presence'
  if (isNegated && /^(undefined|null)$/.test(wanted)) return 'presence'
  if (/instanceof$/i.test(matcher) && !/rejects/.test(matcher))
    return builtin.test(wanted) || wanted === 'Function' ? 'presence' : 'loose'
  if (truth.test(matcher)) return conditionStrength(subject, 'loose')
  if (!isNegated && (wanted === 'true' || /^(true|isTrue)$/.test(matcher))) return conditionStrength(subject, 'value')
  if (/^(toBeGreaterThanOrEqual|at least)$/.test(matcher) && wanted === '0')
    return /length$/.test(about) ? 'presence' : 'loose'
  if (/^(toBeGreaterThan|above|greaterThan)$/.test(matcher) && wanted === '0') return 'loose'
  if (/^(toHaveProperty|property)$/.test(matcher) && namedChildren(expected?.parent()).length === 1) return 'loose'
  return stubbed.includes(wanted) ? 'mock' : 'value'
}

function conditionStrength(written: SyntaxNode, otherwise: AssertionStrength): AssertionStrength {
  const node = withoutBrackets(written)
  const [text, operator] = [textOf(node), textOf(fieldOf(node, 'operator'))]
  if (/^(&&|\|\|)$/.test(operator))
    return strongest(namedChildren(node).map((part) => conditionStrength(part, 'loose'))) ?? otherwise
  if (presenceCondition.test(text)) return 'presence'
  if (/ >=? 0$/.test(text) || /^(instanceof|in)$/.test(operator)) return 'loose'
  return operator || /\.(every|some|includes|has|test|startsWith|endsWith|equals)\(/.test(text) ? 'value' : otherwise
}

function isSwallowed(node: SyntaxNode): boolean {
  const attempt = enclosingNode(node, /^try_statement$/)
  const [body, handler] = [fieldOf(attempt, 'body'), fieldOf(fieldOf(attempt, 'handler'), 'body')]
  return body !== undefined && handler !== undefined && containsNode(body, node) && namedChildren(handler).length === 0
}

export function buildScope(root: SyntaxNode, assertions: SyntaxNode[], imported: Map<string, string>): VariableScope {
  const declarators = findByKind(root, 'variable_declarator')
  const declared = declarators.map((each) => [fieldOf(each, 'name'), fieldOf(each, 'value')])
  const changes = findByKind(root, 'assignment_expression', 'augmented_assignment_expression', 'update_expression')
  const changed = changes.map((each) => [fieldOf(each, 'left') ?? fieldOf(each, 'argument')])
  const bindings = [...declared, ...changed].flatMap(([name, value]) => (name ? [{ name, value }] : []))
  return {
    isBuiltin: (name) => builtin.test(name) && !imported.has(name),
    variablesIn: (node) => findByKind(node, 'identifier', 'shorthand_property_identifier', 'this', 'import'),
    bindings,
    root,
    functionKind,
    assertions,
  }
}
