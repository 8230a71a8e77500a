import {
  containsNode,
  enclosingNode,
  fieldOf,
  findByKind,
  isSameNode,
  kindOf,
  lineOf,
  namedChildren,
  type SyntaxNode,
  startOf,
  textOf,
} from '../../support/index.js'
import { firstInBraces, type Wrap, wrapNode } from '../instrument.js'
import { functionKind } from '../mutants/javascript.js'
import { buildScope, findAssertions, strengthOf } from './javascript-assertions.js'
import {
  codeOf,
  type FoundTests,
  namesIn,
  quoteCode,
  type TestAssertion,
  type TestDefinition,
  type TestFileInput,
} from './test-file.js'

const makesMock =
  /^((vi|jest)\.(fn|spyOn|mock|doMock|unstable_mockModule)|(\w+\.)?mock\.(fn|method|getter|module)|(sinon|sandbox)\.(stub|spy|mock|fake|replace)(\.\w+)?|td\.\w+|proxyquire|esmock)$/
const definesTest =
  /^([xf]?(it|test|specify)|\w+\.test|[a-z]\w*Test)(\.(?!extend|describe|before|after)\w+([(`<].*[)`])?)*$/s
const setsAnswer = /\.(mock(Return|Resolved)Value(Once)?|returns|resolves)$/

interface TestCall {
  call: SyntaxNode
  body: SyntaxNode
}

export function readJavaScriptTests(root: SyntaxNode, { file, nextId, helpers }: TestFileInput): FoundTests {
  const imported = importsOf(root)
  const calls = findByKind(root, 'call_expression')
  const written = calls.flatMap(asTest)
  const ownerOf = (node: SyntaxNode) => written.findLast(({ body }) => containsNode(body, node))
  const mocks = calls.filter((call) => makesMock.test(calleeOf(call)) || setsAnswer.test(calleeOf(call)))
  const relevantMocks = mocks.filter((mock) => !/\(console,/.test(textOf(mock)))
  const assertionCalls = findAssertions(root, imported, helpers)
  const assertionNodes = assertionCalls.map(({ node }) => node)
  const scope = buildScope(root, assertionNodes, imported)
  const found = [
    ...assertionCalls.map((assertionCall) => {
      const stubbed = mocks.filter((mock) => ownerOf(mock) === ownerOf(assertionCall.node)).flatMap(answersOf)
      return { node: assertionCall.node, strength: strengthOf(assertionCall, scope, stubbed) }
    }),
    // `if (got !== wanted) throw …` is an assertion written by hand.
    ...findByKind(root, 'if_statement')
      .filter((node) => /^\{?\s*throw\b/.test(textOf(fieldOf(node, 'consequence'))))
      .map((node) => ({ node, strength: 'value' as const })),
  ]
    // Jest lets a module's stand-in use no name from outside it.
    .filter(({ node }) => !mocks.some((mock) => calleeOf(mock) === 'jest.mock' && containsNode(mock, node)))
    .map(({ node, strength }) => ({ node, assertion: { ...quoteCode(file, node), id: nextId(), strength } }))

  const definitions = written.map((test): TestDefinition => {
    const mock =
      relevantMocks.find((each) => containsNode(test.body, each)) ??
      relevantMocks.find((each) => !ownerOf(each) && usesMock(each, test, imported))
    return {
      id: nextId(),
      title: textOf(argumentsOf(test.call)[0]).replace(/^(['"`])(.*)\1$/s, '$2'),
      file,
      line: lineOf(test.call),
      code: codeOf(test.body),
      assertions: found.filter(({ node }) => ownerOf(node) === test).map(({ assertion }) => assertion),
      mock: mock && quoteCode(file, mock),
      startsProcess: [...imported.values()].some((module) => /child_process|execa|worker_threads|spawn/.test(module)),
      waits: /\bdone\b|new Promise|\bonce\(/.test(textOf(test.body)),
      usesChance: /random|Date\.now|new Date\(\)|hrtime|performance\.now/i.test(textOf(test.body)),
    }
  })
  return {
    definitions,
    assertions: found.map(({ assertion }) => assertion),
    wraps: [
      ...written.flatMap((test, index) => testWraps(test, definitions[index]?.id ?? 0, written)),
      ...found.flatMap(({ node, assertion }) => assertionWraps(node, assertion)),
    ],
  }
}

const calleeOf = (call: SyntaxNode) => textOf(fieldOf(call, 'function'))
const argumentsOf = (call: SyntaxNode) => namedChildren(fieldOf(call, 'arguments'))

function asTest(call: SyntaxNode): TestCall[] {
  const callback = argumentsOf(call).findLast((part) => functionKind.test(kindOf(part)))
  const body = fieldOf(callback, 'body')
  return body && definesTest.test(calleeOf(call)) ? [{ call, body }] : []
}

function answersOf(mock: SyntaxNode): string[] {
  const last = argumentsOf(mock).at(-1)
  const answer = kindOf(last) === 'arrow_function' ? fieldOf(last, 'body') : setsAnswer.test(calleeOf(mock)) && last
  return answer ? [textOf(answer).replace(/^\((.*)\)$/s, '$1')] : []
}

/** Whether a test uses a name that a mock outside it stands for: its variable, its method, or an export of its module. */
function usesMock(mock: SyntaxNode, { body }: TestCall, imported: Map<string, string>): boolean {
  const module = textOf(argumentsOf(mock)[0]).slice(1, -1)
  const statement = enclosingNode(mock, /^(expression_statement|lexical_declaration|variable_declaration)$/) ?? mock
  const names = [...namesIn(statement), ...[...imported].flatMap(([name, from]) => (from === module ? name : []))]
  return namesIn(body).some(
    (name) => names.includes(name) && !/^(const|let|await|async|new|vi|jest|true|false|return)$/.test(name),
  )
}

function importsOf(root: SyntaxNode): Map<string, string> {
  const pairs = findByKind(root, 'import_statement', 'variable_declarator').flatMap((node) => {
    const loaded = /^(?:await )?(?:require|import)\(['"](.*?)['"]\)/.exec(textOf(fieldOf(node, 'value')))?.[1]
    const module = loaded ?? textOf(fieldOf(node, 'source')).slice(1, -1)
    const [names] = namedChildren(node)
    return module && names ? namesIn(names).map((name): [string, string] => [name, module]) : []
  })
  return new Map(pairs)
}

/** Notes that the test has begun, and lets a run skip it. */
function testWraps({ call, body }: TestCall, id: number, all: TestCall[]): Wrap[] {
  const note = `__tieoffNote("enter", ${id})`
  const entry = kindOf(body) === 'statement_block' ? firstInBraces(body, note) : wrapNode(body, `(${note}, `, ')')
  const [name] = findByKind(call, 'identifier')
  // A test inside this one would be skipped with it.
  const holdsOthers = all.some((other) => containsNode(body, other.call)) || /\(t\)|\(t,|, t\)/.test(textOf(body))
  const canSkip = name && !holdsOthers && /^(it|test)($|\.(each|for)\b)/.test(calleeOf(call))
  // The comment keeps the file looking like tests. Mocha's reporter loads one that seems to hold none into every run.
  return canSkip ? [wrapNode(name, `__tieoffTest(/* it(...) */ ${id}, `, ')'), entry] : [entry]
}

function assertionWraps(node: SyntaxNode, { id }: TestAssertion): Wrap[] {
  const note = `__tieoffNote("check", ${id})`
  const refusal = kindOf(node) === 'if_statement' && fieldOf(node, 'consequence')
  if (refusal) return [wrapNode(node, `{${note};`, '\n}'), wrapNode(refusal, '{__tieoffNote("refuse");', '\n}')]
  // A bracket at the start of a line would join it to the line above.
  const statement = enclosingNode(node, /^expression_statement$/)
  if (statement && startOf(statement) === startOf(node)) return [wrapNode(statement, `${note}, `)]
  return isSameNode(fieldOf(node.parent(), 'function'), node) ? [] : [wrapNode(node, `(${note}, `, ')')]
}
