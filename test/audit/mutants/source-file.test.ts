import { execFileSync } from 'node:child_process'
import { runInNewContext } from 'node:vm'
import { describe, expect, test } from 'vitest'
import { readSource } from '../../../src/audit/mutants/source-file.js'
import { needs } from '../../support/needs.js'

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
    expect(mutants).toMatchObject([
      { after: 'export const c = 2', isOnChangedLine: false },
      { after: 'export const d = false', isOnChangedLine: true },
    ])
  })
})
