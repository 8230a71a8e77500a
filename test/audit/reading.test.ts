import { execFileSync } from 'node:child_process'
import { runInNewContext } from 'node:vm'
import { describe, expect, test } from 'vitest'
import { readTestFile } from '../../src/audit/change/parsed-project.js'
import { readSource } from '../../src/audit/mutants/source-file.js'
import { resultOf } from '../../src/audit/runs/file-run.js'
import { withObservations } from '../../src/audit/runs/log.js'
import { needs } from '../support/needs.js'

function read(file, text) {
  let id = 0
  return readTestFile({ file, text, helpers: new Set(['expectOwn', 'assert_own']), nextId: () => id++ })
}

describe('the strength of an assertion', () => {
  test.for([
    ['expect(f(1)).toBe(2)', 'value'],
    ['expect(f(1)).toBeUndefined()', 'value'],
    ['await expect(f(1)).rejects.toThrow()', 'value'],
    ['expect(f(1)).to.be.true', 'value'],
    ['assert.ok(f(1).every(Boolean))', 'value'],
    ['const list = []; f(list); expect(list).toEqual([])', 'value'],
    ['let hit = false; f(() => { hit = true }); assert(hit === true)', 'value'],
    ["require('node:assert/strict').equal(f(1), 2)", 'value'],
    ['assertFromLibrary(f(1))', 'value'],
    ['expect(f(1)).toBeTruthy()', 'loose'],
    ['expect(f(1)).not.toBeNull()', 'presence'],
    ['f(1).should.be.a("number")', 'presence'],
    ['assert.doesNotThrow(() => f(1))', 'no-throw'],
    ['expect(spy).toHaveBeenCalledTimes(1)', 'called'],
    ['expect(spy).toHaveBeenCalledWith(1)', 'mock'],
    ['const n = 2; f(n); expect(n + 1).toBe(3)', 'constant'],
    ['expect(f(1)).toBeDefined', undefined],
    ['expectOwn(f(1))', undefined],
  ])('%s is %s', ([code, strength]) => {
    expect(read('a.test.ts', `it('a', async () => {\n${code}\n})`).definitions[0].assertions[0]?.strength).toBe(
      strength,
    )
  })

  test.for([
    ['assert f(1) is None', 'value'],
    ['assert f(1) is not None and f(1).x == 2', 'value'],
    ['with pytest.raises(KeyError): f(1)', 'value'],
    ['zeros = [0] * 2; f(zeros); assert zeros == [0, 0]', 'value'],
    ['np.testing.assert_allclose(f(1), 2)', 'value'],
    ['assert isinstance(f(1), Shape)', 'loose'],
    ['assert isinstance(f(1), (int, float))', 'presence'],
    ['self.assertIsNotNone(f(1))', 'presence'],
    ['assert spy.call_count == 1', 'called'],
    ['spy.return_value = 4; assert f(spy) == 4', 'mock'],
    ['self.assertEqual(1, 1)', 'constant'],
    ['assert_own(f(1))', undefined],
  ])('%s is %s', ([code, strength]) => {
    expect(read('test_a.py', `def test_a():\n    ${code}\n`).definitions[0].assertions[0]?.strength).toBe(strength)
  })
})

test('a long run of escapes in a string of several lines is read at once', () => {
  const text = `def test_a():\n    assert f(b"""${'\\x00'.repeat(200)}\n""")\n`
  expect(read('test_a.py', text).definitions).toHaveLength(1)
})

test('nothing of the audit stands inside an `assert`, where pytest would quote it', () => {
  const { instrumented } = read('test_a.py', 'def test_a():\n    assert raises(KeyError, f)\n')
  expect(instrumented).toMatch(/_tieoff_note\("check", 1\); assert raises\(KeyError, f\)$/m)
})

describe('built-in mutants', () => {
  const script = `'use strict'
function f(n, seen = []) {
  const é = '😀'
  n > 1 && seen.push(é) // no semicolon
  if (n < 0) throw new Error('negative')
  else seen.push(-n)
  for (let i = 0; i < n; i++) seen.push(i ?? 0)
  return seen.join(this === undefined ? '' : 'sloppy')
}
f(2)`

  test('each does in JavaScript what its own text says, and none does anything while it is off', () => {
    const { mutants, instrumented } = readSource('a.js', script, '', 0)
    const attempt = (code, __tieoff?) => {
      try {
        return runInNewContext(code, { __tieoff }, { timeout: 60_000 })
      } catch (error) {
        return error.message
      }
    }
    const code = instrumented(new Set())
    expect(attempt(code)).toBe('😀-201')
    const finite = mutants.filter(({ kind, replacement }) => kind !== 'value' && replacement !== 'i--')
    expect(finite.length).toBeGreaterThan(25)
    for (const { id, key, replacement } of finite) {
      const [start, end] = key.split(':').slice(1).map(Number)
      const written = script.slice(0, start) + replacement + script.slice(end)
      const runtime = { on: (other) => other === id, turn() {}, value: (_, value) => value }
      expect(attempt(code, runtime), key).toBe(attempt(written))
    }
  })

  test('leave Python as it was, whatever its layout', (context) => {
    needs(context, 'python')
    const text = `"""Doc."""
from __future__ import annotations
import functools
class A:
\t@functools.lru_cache(maxsize=2)
\tdef f(self, n: "int" = 2):
\t\t"doc"
\t\tglobal g
\t\tfor i in range(n): g = i
\t\twhile (n := n - 1) > 0:
\t\t\tif n: continue
\t\tmatch [n, "a"]:
\t\t\tcase [0, "a"]: self.x = 1; self.x += 1
\t\treturn f"{n + 1:>{2}}" "é" if n not in (1,) else-1
print(A().f(), A.f.__doc__, __doc__)
`
    const { mutants, instrumented } = readSource('a.py', text, '', 0)
    expect(mutants.length).toBeGreaterThan(15)
    const run = (input) => execFileSync('python3', ['-'], { input, encoding: 'utf8' })
    expect(run(instrumented(new Set()))).toBe(' 1é doc Doc.\n')
  })

  test.for([
    ['a.js', 'function f(o) { if (o.on) g() }', 'o.on != null', true],
    ['a.js', 'function f(on) { return !on ? 1 : 2 }', 'on == null', true],
    ['a.js', 'function f(n) { if (n === undefined) g() }', '!n', true],
    ['a.js', 'function f() { const on = g(); if (on) g() }', 'on != null', false],
    ['a.js', 'const f = (o) => ({ ...o, a })', '{ a, ...o }', true],
    ['a.js', 'const f = (o) => ({ a, ...o })', '{ a }', true],
    ['a.js', 'const f = (n) => n > m', 'false', true],
    ['a.js', 'function f(n) { while (n > m) g() }', 'true', false],
    ['a.py', 'def f(on):\n    if on:\n        g()\n', 'on is not None', true],
    ['a.py', 'def f(o):\n    if o.n is not None:\n        g()\n', 'o.n', true],
    ['a.py', 'def f(o):\n    return {**o, a: b}\n', '{a: b, **o}', true],
    ['a.py', 'def f(n):\n    return n > m\n', 'False', true],
    ['a.py', 'def f(n):\n    while n > m:\n        g()\n', 'True', false],
  ] as const)('of %s, %j, include %s: %s', ([file, text, wanted, isIncluded]) => {
    expect(readSource(file, text, '', 0).mutants.some(({ replacement }) => replacement === wanted)).toBe(isIncluded)
  })

  test('know which lines have changed, and leave types and paths alone', () => {
    const before = "import a from 'a'\ntype T = 'x' | 1\nconst b = require('b')\nexport const c = 1\n"
    const { mutants } = readSource('a.ts', `${before}export const d = true\n`, before, 0)
    expect(mutants.map(({ after, isOnChangedLine }) => [after, isOnChangedLine])).toEqual([
      ['export const c = 2', false],
      ['export const d = false', true],
    ])
  })
})

test.for([
  ['AssertionError: expected 1 to be 2', 'assertion'],
  ['Error: expect(received).toBe(expected)', 'assertion'],
  ['Error: Snapshot `a 1` mismatched', 'assertion'],
  ['TypeError: Expected a string', 'crash'],
  ['Error: Unexpected token', 'crash'],
  ['Error: Test timed out in 5000ms.', 'time-out'],
])('a failure with "%s" counts as: %s', ([message, outcome]) => {
  expect(resultOf({ id: 'a', outcome: 'failed', message }).outcome).toBe(outcome)
})

test('a time-out counts only if the test had the processor, or looped', () => {
  const seen = { type: 'test', round: 0, name: 'a', ms: 9000, turns: 1, looped: false, starved: true }
  const outcomes = [seen, { ...seen, starved: false }, { ...seen, looped: true }].map(
    (each) => withObservations({ outcome: 'time-out' }, each).outcome,
  )
  expect(outcomes).toEqual(['unclear', 'time-out', 'time-out'])
})
