import {
  containsNode,
  enclosingNode,
  fieldOf,
  findByKind,
  kindOf,
  lineOf,
  namedChildren,
  type SyntaxNode,
  textOf,
} from '../../support/index.js'
import { firstInPythonBlock, indentOf, type Wrap, wrapNode } from '../instrument.js'
import { buildScope, findAssertions, strengthOf } from './python-assertions.js'
import { codeOf, type FoundTests, namesIn, quoteCode, type TestDefinition, type TestFileInput } from './test-file.js'

const makesMock =
  /(^|\.)(\w*Mock|patch(\.(object|multiple))?|create_autospec)$|^monkeypatch\.setattr$|^mocker\.(spy|stub)$/

export function readPythonTests(root: SyntaxNode, { file, text, nextId, helpers }: TestFileInput): FoundTests {
  const imported = importsOf(root)
  const functions = findByKind(root, 'function_definition')
  const tests = functions.filter((each) => /^test/i.test(nameOf(each)) && !enclosingNode(each, /^function_definition$/))
  const mocks = findByKind(root, 'call').filter((call) => isMock(textOf(fieldOf(call, 'function'))))
  const nodes = findAssertions(root, helpers)
  const scope = buildScope(root, nodes, imported)
  const found = nodes.map((node) => {
    const owner = tests.find((test) => containsNode(test, node))
    const strength = strengthOf(node, scope, owner ? answersIn(decorated(owner)) : [])
    return { node, owner, assertion: { ...quoteCode(file, node), id: nextId(), strength } }
  })
  const definitions = tests.map((test): TestDefinition => {
    const mock = [test, ...fixturesOf(test, functions)].flatMap((part) =>
      mocks.filter((each) => containsNode(decorated(part), each)),
    )[0]
    return {
      id: nextId(),
      title: nameOf(test),
      file,
      line: lineOf(test),
      code: codeOf(fieldOf(test, 'body') ?? test),
      assertions: found.filter(({ owner }) => owner === test).map(({ assertion }) => assertion),
      mock: mock && quoteCode(file, mock),
      startsProcess: [...imported.values()].some((module) => /^(subprocess|multiprocessing|pexpect|sh)\b/.test(module)),
      usesChance: /random|time\(\)|time_ns|now\(\)|uuid/.test(textOf(test)),
    }
  })
  const entries = tests.flatMap(
    (test, index) =>
      firstInPythonBlock(fieldOf(test, 'body'), text, `_tieoff_note("enter", ${definitions[index]?.id})`) ?? [],
  )
  return {
    definitions,
    assertions: found.map(({ assertion }) => assertion),
    wraps: [...entries, ...found.flatMap(({ node, assertion }) => assertionWraps(node, assertion.id, text))],
  }
}

const nameOf = (definition: SyntaxNode) => textOf(fieldOf(definition, 'name'))

// An HTTP client has a `patch` too.
const isMock = (callee: string) => makesMock.test(callee) && !/(client|requests|session|app)\.patch$/i.test(callee)

function decorated(definition: SyntaxNode): SyntaxNode {
  const parent = definition.parent()
  return parent && kindOf(parent) === 'decorated_definition' ? parent : definition
}

/** The fixtures that a test names, and the set-up of its class. */
function fixturesOf(test: SyntaxNode, functions: SyntaxNode[]): SyntaxNode[] {
  const parameters = namedChildren(fieldOf(test, 'parameters')).flatMap(namesIn)
  const owner = enclosingNode(test, /^class_definition$/)
  const isSetUp = (each: SyntaxNode) =>
    /^set_?up/i.test(nameOf(each)) && owner !== undefined && containsNode(owner, each)
  return functions.filter((each) => parameters.includes(nameOf(each)) || isSetUp(each))
}

function answersIn(test: SyntaxNode): string[] {
  const given = findByKind(test, 'keyword_argument', 'assignment').filter((each) =>
    /(^|\.)return_value$/.test(textOf(namedChildren(each)[0])),
  )
  const lambdas = findByKind(test, 'lambda').filter((each) => /setattr\(/.test(textOf(each.parent()?.parent())))
  return [...given, ...lambdas].map((each) => textOf(namedChildren(each).at(-1)))
}

function importsOf(root: SyntaxNode): Map<string, string> {
  const pairs = findByKind(root, 'import_statement', 'import_from_statement').flatMap((node) => {
    const module = fieldOf(node, 'module_name')
    return namedChildren(node)
      .slice(module ? 1 : 0)
      .map((part): [string, string] => [namesIn(part).at(-1) ?? '', textOf(module ?? fieldOf(part, 'name') ?? part)])
  })
  return new Map(pairs)
}

function assertionWraps(node: SyntaxNode, id: number, text: string): Wrap[] {
  const note = `_tieoff_note("check", ${id})`
  // pytest would quote a note inside an `assert` when it explains the failure.
  const statement = kindOf(node) === 'assert_statement' ? node : enclosingNode(node, /^assert_statement$/)
  if (statement) return [wrapNode(statement, `${note}; `)]
  if (kindOf(node) === 'if_statement') return [wrapNode(node, `${note}\n${indentOf(node, text)}`)]
  return enclosingNode(node, /^(decorator|string)$/) ? [] : [wrapNode(node, `(${note} or `, ')')]
}
