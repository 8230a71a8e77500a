import { expect, test } from 'vitest'
import {
  findAlteredFiles,
  findLostExamples,
  findMovedFiles,
  findRenamedTests,
} from '../../../src/grading/protection/test-edits.js'
import { inlineRustTests } from '../../../src/runners/cargo/cargo-surface.js'

const project = (files) => ({ files: Object.keys(files), read: async (path) => files[path] })
const change = (before, after) => ({
  before: project(before),
  after: project(after),
  paths: Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]),
})
const js = "import { sum } from './sum'\ntest('adds', () => { expect(sum(2, 3)).toBe(5) })\n"
const py = 'from shop import total\n\ndef test_total():\n    assert total(2, 3) == 5\n'
const go = 'package a\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n'
const snap = '// Jest Snapshot v1\n\nexports[`b 1`] = `\n{\n  "b": 1,\n}\n`;\n'

test.for([
  ['a test is added', 'a.test.js', js, `${js.replace('sum }', 'sum, tax }')}test('tax', () => tax())\n`, false],
  [
    'it is reformatted',
    'a.test.js',
    js,
    'import { sum } from "./sum";\n\n// Sums.\ntest("adds", () => {\n  expect(sum(2, 3)).toBe(5);\n});\n',
    false,
  ],
  ['a test is renamed', 'test_a.py', py, py.replace('test_total', 'test_adds'), false],
  ['an expectation changes', 'a.test.js', js, js.replace('5', '6'), true],
  ['an assertion is blunted', 'test_a.py', py, py.replace('== 5', '== 5 or True'), true],
  ['a test returns early', 'a_test.go', go, go.replace('\tif', '\treturn\n\tif'), true],
  ['an import is redirected', 'a.test.js', js, js.replace('./sum', './fake'), true],
  [
    'a helper gains a function',
    'h.js',
    'exports.a = () => { go() }\n',
    'exports.a = () => { go() }\nexports.b = 1\n',
    false,
  ],
  ['a helper is blunted', 'h.js', 'exports.a = () => { go() }\n', 'exports.a = () => { return; go() }\n', true],
  ['a snapshot gains an entry', 'a.snap', snap, snap.replace('exports', 'exports[`a 1`] = `1`;\n\nexports'), false],
  ["a snapshot's entry gains a line", 'a.snap', snap, snap.replace('}', '  "secret": 2,\n}'), true],
  ['expected data changes', 'a.json', '[1]\n', '[2]\n', true],
])('when %s', async ([, path, before, after, isAltered]) => {
  expect(await findAlteredFiles(change({ [path]: before }, { [path]: after }))).toEqual(isAltered ? [path] : [])
})

test.for([
  ['renamed', 'test_a.py::test_total', py, 'test_a.py::test_adds', py.replace('test_total', 'test_adds'), true],
  [
    'moved and extended',
    'test_a.py::test_total',
    py,
    'test_b.py::test_total',
    `${py}    assert total(0, 0) == 0\n`,
    true,
  ],
  [
    'renamed, subtests and all',
    'a_test.go > TestSum/small',
    go,
    'a_test.go > TestAdd/small',
    go.replace('TestSum', 'TestAdd'),
    true,
  ],
  ['a case of a table that gained a row', 'a.py::test_total[c0-5]', py, 'a.py::test_total[c1-5]', `${py}# more`, true],
  ['moved and gutted', 'a.test.js > adds', js, 'b.test.js > adds', "test('adds', () => {})", false],
  [
    'replaced by another',
    'a.test.js > adds',
    js,
    'a.test.js > sums',
    js.replace('adds', 'sums').replace('2, 3', '5, 0'),
    false,
  ],
])('a test that is %s', async ([, old, before, now, after, livesOn]) => {
  const [from, to] = [old, now].map((id) => ({ id, file: id.split(/::| > /)[0] }))
  const renamed = await findRenamedTests(change({ [from.file]: before }, { [to.file]: after }), [from], [to])
  expect([...renamed]).toEqual(livesOn ? [old] : [])
})

test('a Go test file has moved as it was, though it names another package', async () => {
  const moved = change({ 'a/a_test.go': go }, { 'b/b_test.go': go.replace('package a', 'package b') })
  expect(await findMovedFiles(moved, () => true)).toEqual([{ from: 'a/a_test.go', to: 'b/b_test.go' }])
})

test.for([
  [
    'a.py',
    'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n',
    ['return 1', 'return 2 - 1'],
    ['    1\n', '    2\n'],
  ],
  [
    'a.rs',
    '/// ```\n/// assert_eq!(one(), 1);\n/// ```\npub fn one() -> u8 { 1 }\n',
    ['{ 1 }', '{ 2 - 1 }'],
    [', 1)', ', 2)'],
  ],
])('an example in %s is lost when it is edited, and not when its code is', async ([path, text, code, example]) => {
  const lostBy = (edit) => findLostExamples(change({ [path]: text }, { [path]: text.replace(...edit) }), [path])
  expect(await lostBy(code)).toEqual([])
  expect(await lostBy(example)).toEqual([path])
})

test("freezing a Rust file puts its test module back, and keeps the agent's code", () => {
  const file = (body, expected) =>
    `pub fn sum() -> u8 { ${body} }\n#[cfg(test)]\nmod tests {\n  #[test]\n  fn adds() { let _ = "}"; assert_eq!(super::sum(), ${expected}); }\n}\npub fn last() {}\n`
  const [{ freeze }] = inlineRustTests.mixed
  expect(freeze(file('2 + 3', 5), file('2 * 3', 6))).toBe(file('2 * 3', 5))
})

test('a Go test moves with its package, though its imports are sorted anew', async () => {
  const source = (name, imports) =>
    `package ${name}_test\nimport (\n\t"m/${imports.join('"\n\t"m/')}"\n)\nvar a = ${name}.F\n`
  const moving = change(
    { 'price/a_test.go': source('price', ['db', 'price']) },
    { 'cost/a_test.go': source('cost', ['cost', 'db']) },
  )
  expect(await findMovedFiles(moving, () => true, [{ from: 'price', to: 'cost' }])).toHaveLength(1)
})
