import { expect, test } from 'vitest'
import { findDeclarations } from '../../../src/mine/code/declarations.js'
import { languageOf, maskSource } from '../../../src/support/syntax/lexer.js'

const declared = (path, text) =>
  findDeclarations(path, maskSource(text, languageOf(path))).map(
    ({ owner, signature, isPublic }) => `${isPublic ? '+' : '-'}${owner}|${signature}`,
  )

test.for([
  [
    'a.py',
    'LIMIT = 3\nclass Cart(Base):\n    """def not_this():"""\n    def add(\n        self,  # a comment\n        sep=", ",\n    ) -> int:\n        local = 1\n        self.items = []\ndef _hidden(x): pass\n',
    ['+|LIMIT', '+|class Cart(Base)', '+Cart|def add(self, sep=", ") -> int', '-Cart|items', '-|def _hidden(x)'],
  ],
  [
    'a.ts',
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
    'a.go',
    'type Set struct {\n\tSorted bool\n}\nconst (\n\tmost = 3\n)\nfunc (s *Set) Add(v interface{}) error {\n\tx := 1\n}\n',
    ['+|type Set struct', '+Set|Sorted bool', '-|most', '+Set|func (s *Set) Add(v interface{}) error'],
  ],
  [
    'a.rs',
    "pub enum Op {\n    Exact,\n}\nimpl<'a> Hash for Op {\n}\npub fn near(a: &str) -> f64 {\n    let x = '\"';\n}\nfn inner() {}\n",
    ['+|pub enum Op', '+Op|Exact', "+|impl<'a> Hash for Op", '+|pub fn near(a: &str) -> f64', '-|fn inner()'],
  ],
  [
    'A.java',
    'import a.B;\npublic class Cart {\n    private int size = 0;\n    public List<String> names(final int most) {\n        return find(most);\n    }\n}\n',
    ['+|public class Cart', '-Cart|private int size', '+Cart|public List<String> names(final int most)'],
  ],
  [
    'A.kt',
    'data class Cart(val id: Int) {\n    val size: Int = 0\n    fun add(item: Item): Int {\n        val local = 1\n        return find(item)\n    }\n}\n',
    ['-|data class Cart(val id: Int)', '-Cart|val size: Int', '-Cart|fun add(item: Item): Int'],
  ],
])('the declarations of %s are read without their bodies', ([path, text, expected]) => {
  expect(declared(path, text)).toEqual(expected)
})

test.for([
  ['the arguments of a call', 'a.py', 'setup(\n    name="shop",\n)\n', []],
  ['the keys of a literal', 'a.go', 'var all = T{\n\tName: 1,\n}\n', ['-|var all']],
  ['a list of imports', 'a.rs', 'use a::{\n    Input, Match,\n};\n', []],
  ['a second variable', 'a.js', 'let a = 1, b = 2\n', ['-|let a']],
  ['a #private member', 'a.js', 'class A {\n  #b = 1\n}\n', ['+|class A']],
])('no declaration is read from %s', ([, path, text, expected]) => {
  expect(declared(path, text)).toEqual(expected)
})

test.for([
  ["inside a Rust macro's braces", 'a.rs', 'cfg_feature! {\n    pub fn near() {}\n}\n', ['+|pub fn near()']],
  [
    'with the Java modifiers on the line above its name, and without its annotations',
    'A.java',
    'public class A {\n  @Override\n  public static <T> List<T>\n      b(int y) {}\n}\n',
    ['+|public class A', '+A|public static <T> List<T> b(int y)'],
  ],
  ['after a syntax error', 'a.py', 'print(1 +)\n\ndef total(a): pass\n', ['+|def total(a)']],
  ['after text that is not ASCII', 'a.py', '# Größe 🎁\ndef total(a="€"): pass\n', ['+|def total(a="€")']],
])('a declaration is read %s', ([, path, text, expected]) => {
  expect(declared(path, text)).toEqual(expected)
})

test.for([
  ['a.py', 'def f(a, *rest, b: int = 1, **more): pass', ['a', 'rest', 'b', 'more']],
  ['a.ts', 'export const f = (a: A, { b, c = 1 }: B, ...rest) => a', ['a', 'b', 'c', 'rest']],
])('the parameters of a function in %s are named', ([path, text, parameters]) => {
  expect(findDeclarations(path, maskSource(text, languageOf(path)))).toMatchObject([{ parameters }])
})
