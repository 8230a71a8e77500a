import { expect, test } from 'vitest'
import { findDeclarations } from '../../../src/mine/code/declarations.js'
import { SourceIndex, titlesOf } from '../../../src/mine/code/source-index.js'
import { maskSource } from '../../../src/support/syntax/lexer.js'
import { findTestBlocks, locateTest } from '../../../src/support/syntax/test-blocks.js'

const declared = (language, text) =>
  findDeclarations(maskSource(text, language)).map(
    ({ owner, signature, isPublic }) => `${isPublic ? '+' : '-'}${owner}|${signature}`,
  )

test.for([
  [
    'python',
    'LIMIT = 3\nclass Cart(Base):\n    """def not_this():"""\n    def add(\n        self,  # a comment\n        sep=", ",\n    ) -> int:\n        local = 1\n        self.items = []\ndef _hidden(x): pass\n',
    ['+|LIMIT', '+|class Cart(Base)', '+Cart|def add(self, sep=", ") -> int', '-Cart|items', '-|def _hidden(x)'],
  ],
  [
    'javascript',
    'const RE = /["{]/\nexport function join(a: string, { b } = {}): string {\n  const local = 1\n}\nexport const cut = (x) => x.slice(1)\nexport interface Options {\n  strict?: boolean\n}\nclass Cart {\n  add(item) {\n    if (item) {\n    }\n  }\n}\n',
    [
      '-|const RE',
      '+|export function join(a: string, { b } = {}): string',
      '+|export const cut = (x)',
      '+|export interface Options',
      '+Options|strict?: boolean',
      '+|class Cart',
      '+Cart|add(item)',
    ],
  ],
  [
    'go',
    'type Set struct {\n\tSorted bool\n}\nconst (\n\tmost = 3\n)\nfunc (s *Set) Add(v interface{}) error {\n\tx := 1\n}\n',
    ['+|type Set struct', '+Set|Sorted bool', '-|most', '+Set|func (s *Set) Add(v interface{}) error'],
  ],
  [
    'rust',
    "pub enum Op {\n    Exact,\n}\nimpl<'a> Hash for Op {\n}\npub fn near(a: &str) -> f64 {\n    let x = '\"';\n}\nfn inner() {}\n",
    ['+|pub enum Op', '+Op|Exact', "+|impl<'a> Hash for Op", '+|pub fn near(a: &str) -> f64', '-|fn inner()'],
  ],
  [
    'java',
    'import a.B;\npublic class Cart {\n    private int size = 0;\n    public List<String> names(final int most) {\n        return find(most);\n    }\n}\n',
    ['+|public class Cart', '-Cart|private int size', '+Cart|public List<String> names(final int most)'],
  ],
])('%s declarations are read without their bodies', ([language, text, expected]) => {
  expect(declared(language, text)).toEqual(expected)
})

test.for([
  [
    'python',
    't.py::B::test_x[a::b]',
    'class A:\n    def test_x(self): pass\nclass B:\n    @cases(\n        1,\n    )\n    def test_x(self):\n        s = """\nleft"""\n\n    def other(self): pass\n',
    '    @cases(\n        1,\n    )\n    def test_x(self):\n        s = """\nleft"""',
  ],
  [
    'javascript',
    "t.py > cart > it's empty",
    "describe('cart', () => {\n  it('it\\'s empty', () => f(')'))\n})",
    "it('it\\'s empty', () => f(')'))",
  ],
  [
    'javascript',
    't.py > cart > 1 + 2',
    "describe('cart', () => { for (const c of all) it(c.name, f) })\nit('x', f)",
    "describe('cart', () => { for (const c of all) it(c.name, f) })",
  ],
  [
    'go',
    't.py > TestB/case_1',
    'func TestA(t *T) {}\nfunc TestB(t *T) {\n\tf("}")\n}\n',
    'func TestB(t *T) {\n\tf("}")\n}',
  ],
  ['rust', 't.py > near', '#[test]\nfn near() { f() }\n', '#[test]\nfn near() { f() }'],
  [
    'java',
    't.py > a.CartTest > adds(int)[1]',
    'class CartTest {\n  @Test\n  void adds(int n) { f(); }\n}',
    '  @Test\n  void adds(int n) { f(); }',
  ],
])('a %s test is found by its id: %s', ([language, id, text, expected]) => {
  const { start, end } = locateTest(findTestBlocks(maskSource(text, language)), titlesOf({ id, file: 't.py' }))
  expect(text.slice(start, end).trimEnd()).toBe(expected)
})

test('a test whose report names no file is found by its title', async () => {
  const library = new SourceIndex({ text: async (files, path) => files.get(path) ?? '' })
  const files = new Map([
    ['test/parse.js', "test('empty', (t) => t.is(parse(''), 1))\ntest('alone', f)"],
    ['test/stringify.js', "test('stringify', f)\ntest('empty', (t) => t.is(stringify(), 2))"],
  ])
  const homes = ['stringify › empty', 'alone', 'empty', 'unknown'].map((id) =>
    library.findTestFile(files, { id, file: '' }),
  )
  expect(await Promise.all(homes)).toEqual(['test/stringify.js', 'test/parse.js', '', ''])
  const { text } = await library.readTestBody(files, { id: 'stringify › empty', file: '' })
  expect(text).toBe("test('empty', (t) => t.is(stringify(), 2))")
})
