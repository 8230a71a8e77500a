import { expect, test } from 'vitest'
import { SourceIndex, titlesOf } from '../../../src/mine/code/source-index.js'
import { maskSource } from '../../../src/support/syntax/lexer.js'
import { findTestBlocks, locateTest } from '../../../src/support/syntax/test-blocks.js'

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
  const index = new SourceIndex({ text: async (files, path) => files.get(path) ?? '' })
  const files = new Map([
    ['test/parse.js', "test('empty', (t) => t.is(parse(''), 1))\ntest('alone', f)"],
    ['test/stringify.js', "test('stringify', f)\ntest('empty', (t) => t.is(stringify(), 2))"],
  ])
  const testFiles = ['stringify › empty', 'alone', 'empty', 'unknown'].map((id) =>
    index.findTestFile(files, { id, file: '' }),
  )
  expect(await Promise.all(testFiles)).toEqual(['test/stringify.js', 'test/parse.js', '', ''])
  const { text } = await index.readTestBody(files, { id: 'stringify › empty', file: '' })
  expect(text).toBe("test('empty', (t) => t.is(stringify(), 2))")
})
