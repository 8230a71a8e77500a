import { expect, test } from 'vitest'
import { compareUnits, titleOf } from '../../../src/grading/approval/compare-units.js'
import { kindOfFileEdit, kindOfUnitEdit } from '../../../src/grading/approval/edit-kinds.js'
import { replaceUnits } from '../../../src/support/syntax/replace-units.js'

const files = {
  'a.test.ts': `import { sum } from '../sum'
describe('sum', () => {
  it('adds', () => {
    expect(sum([2, 3].map(n => n))).toBe(5)
  })
  it.each([[1], [2]])('keeps %i', (n) => {
    expect(sum([n])).toBe(n)
  })
})
`,
  'test_a.py': `import pytest
from shop import total

def test_adds():
    for n in range(2):
        total([n])
        assert total([2, 3]) == 5

@pytest.mark.parametrize("n", [1, 2])
def test_keeps(n):
    assert total([n]) == n
`,
  'a_test.go': `package shop

import "testing"

func TestAdds(t *testing.T) {
	if Sum(2, 3) != 5 {
		t.Fail()
	}
}

func TestKeeps(t *testing.T) {
	for _, c := range []struct{ n int }{{1}, {2}} {
		check(t, Sum(c.n), c.n)
	}
}
`,
}
const [js, py, go] = Object.keys(files)
const describeEdits = (versions) =>
  compareUnits(versions).map((edit) => `${kindOfUnitEdit(edit)} ${edit.old?.isTest ? titleOf(edit.old) : ''}`.trim())
const edited = (path, from, to) => ({ path, old: files[path], now: files[path].replace(from, to) })

test.for([
  [js, 'toBe(5)', 'toBe(6)', ['expectation sum > adds']],
  [js, /'adds'(.*)toBe\(5\)/s, "'adds a fee'$1toBe(6)", ['expectation sum > adds']],
  [js, '[2]]', '[3]]', ['parameters sum > keeps %i']],
  [js, "it('adds", "it.skip('adds", ['skipped sum > adds']],
  [js, "it('adds", "xit('adds", ['skipped sum > adds']],
  [js, 'describe(', 'describe.skip(', ['skipped']],
  [js, / {2}it\('adds.*?\n {2}\}\)\n/s, '', ['deleted sum > adds']],
  [js, '../sum', './stub', ['other']],
  [js, '{ sum }', '{ stub as sum }', ['other']],
  [js, 'describe(', "vi.mock('../sum')\ndescribe(", ['other']],
  [js, /describe(.*)toBe\(5\)/s, 'const six = 6\ndescribe$1toBe(six)', ['expectation sum > adds', 'other']],
  [py, '== 5', '== 6', ['expectation test_adds']],
  [py, '        assert total([2', '    assert total([2', ['expectation test_adds']],
  [py, 'total([n]) == n', '(\n total([n]) == n,\n "always true")', ['expectation test_keeps']],
  [py, '[1, 2]', '[1, 3]', ['parameters test_keeps']],
  [py, 'def test_adds', '@pytest.mark.skip\ndef test_adds', ['skipped test_adds']],
  [py, /def test_adds.*== 5/s, '', ['deleted test_adds']],
  [py, /$/, '@pytest.fixture(autouse=True)\ndef stub(): pass\n', ['other']],
  [py, /$/, 'def total(xs): return 5\n', ['other']],
  [py, /$/, 'def test_adds(): pass\n', ['other']],
  [go, '!= 5', '!= 6', ['expectation TestAdds']],
  [go, '{2}}', '{3}}', ['parameters TestKeeps']],
  [go, '\tif Sum', '\tt.Skip()\n\tif Sum', ['skipped TestAdds']],
  [go, /func TestAdds.*?\n\}\n/s, '', ['deleted TestAdds']],
  [go, /$/, 'func init() { Sum = stub }\n', ['other']],
])('in %s, changing %s to %j is %j', ([path, from, to, kinds]) => {
  expect(describeEdits([edited(path, from, to)])).toEqual(kinds)
})

test.for([
  [js, /\{ sum \}(.*)/s, "{ sum, tax }$1const rate = 2\nit('taxes', () => expect(tax(rate)).toBe(2))\n"],
  [js, /$/, "describe('tax', () => {\n  beforeEach(reset)\n  it('is 0', () => expect(tax()).toBe(0))\n})\n"],
  [js, 'expect(sum([2, 3].map(n => n))).toBe(5)', '// Two numbers.\nexpect(\nsum([2, 3,].map((n) => n)),\n).toBe(5);'],
  [js, "'adds'", '"adds two numbers"'],
  [js, "'sum'", "'the sum'"],
  [
    py,
    /import total(.*)/s,
    'import (\n    tax,\n    total,\n)$1\ndef rate(): return 2\ndef test_tax():\n    assert tax(rate())\n',
  ],
  [py, /$/, 'class TestTax:\n    def setup_method(self): pass\n    def test_zero(self):\n        assert tax() == 0\n'],
  [py, 'total([n]) == n', '(\n        total([n])\n        == n\n    )'],
  [
    go,
    /import "testing"(.*)/s,
    'import (\n\t"fmt"\n\t"testing"\n)$1\nfunc TestTax(t *testing.T) { fmt.Print(Tax()) }\n',
  ],
  [go, 'Sum(2, 3)', 'Sum(\n2,\n3,\n)'],
])('in %s, changing %s to %j changes no test', ([path, from, to]) => {
  expect(describeEdits([edited(path, from, to)])).toEqual([])
})

test.for([js, py, go])('the tests of %s may move to another folder', (path) => {
  const moved = { path: `unit/${path}`, old: '', now: files[path].replace('../sum', '../../sum') }
  expect(describeEdits([{ path, old: files[path], now: '' }, moved])).toEqual([])
})

test('an edit is taken back in a file that has changed elsewhere, and not in a test that has changed again', () => {
  const weakened = edited(py, '== 5', '> 0')
  const undo = compareUnits([weakened]).map(({ old, now }) => ({ find: now, put: old }))
  const later = replaceUnits(py, weakened.now.replace('[1, 2]', '[7]'), undo)
  expect(later).toEqual({ text: files[py].replace('[1, 2]', '[7]'), misplaced: [] })
  expect(replaceUnits(py, weakened.now.replace('> 0', '> 1'), undo).misplaced).toEqual(undo)
})

test.for([
  ['package.json', '{}', '{ "scripts": { "prepare": "node gen.js" } }', 'install'],
  ['package.json', '{}', '{ "scripts": { "test": "true" } }', 'other'],
  ['setup.py', 'setup()', 'setup(cmdclass={"build_py": Generate})', 'install'],
  [
    'setup.py',
    'setup(cmdclass=c, install_requires=["a"])',
    'setup(cmdclass=c, install_requires=["a", "b>=2"])',
    'other',
  ],
  ['pyproject.toml', '', '[tool.hatch.build.hooks.custom]\n', 'install'],
  ['__snapshots__/a.test.js.snap', 'a', 'b', 'expectation'],
])('an edit to %s from %j to %j is of the kind %s', ([path, old, now, kind]) => {
  expect(kindOfFileEdit(path, old, now)).toBe(kind)
})

test('a new file of tests is shown only for what it patches as it loads', () => {
  const added = { path: 'test_new.py', old: '', now: 'import shop\nshop.total = min\ndef test_new(): pass\n' }
  expect(compareUnits([added]).map(({ now }) => now.text)).toEqual(['shop.total = min'])
})

test("a Go example's output is its expectation, and its other comments are not", () => {
  const old = 'package a\n\nfunc Example() {\n\t// One.\n\tShow()\n\t// Output: 1\n}\n'
  const changing = (from, to) => describeEdits([{ path: go, old, now: old.replace(from, to) }])
  expect(changing('Output: 1', 'Output: 2')).toEqual(['expectation Example'])
  expect(changing('One.', 'Two.')).toEqual([])
})
