import { expect, test } from 'vitest'
import { withoutStackTrace } from '../../../src/test-results/messages/without-stack-trace.js'

// Lines that start with `x` must go; the others must stay, in order.
const styles = {
  jest: `
  expect(received).toBe(expected)
  Expected: 2
  Received: 1
x       3 | test('a', () => {
x     > 4 |   expect(secret()).toBe(2)
x         |                    ^
x       at Object.toBe (test/a b.test.js:4:20)
x       at new Promise (<anonymous>)
x       at async Promise.all (index 0)`,
  vitest: `
  AssertionError: expected 1 to be 2
  - 2
  + 1
x  ❯ test/a.test.ts:4:20
x       4|   expect(secret()).toBe(2)
x        |                    ^`,
  'a Node diff': `
  + 'abc'
  - 'abd'
x      ^
x     at file:///p/a.mjs:2:53 {`,
  python: `
x Traceback (most recent call last):
x   File "/p/test_a.py", line 4, in test_a
x     self.assertEqual(secret(),
x     ~~~~~~~~~~~~~~~~^^^^^^^^^^
x     ...<2 lines>...
  AssertionError: 'ab' != 'ac'
  - ab
  ?  ^
  + ac`,
  'a Python syntax error': `
    File "/p/a.py", line 1
x     def secret(:
x                ^
  SyntaxError: invalid syntax`,
  doctest: `
x Failed example:
x     secret()
  Expected:
      3`,
  java: `
  org.opentest4j.AssertionFailedError: expected: <2> but was: <1>
x \tat shop.CartTest.adds two items(CartTest.kt:9)
x \tat java.base/jdk.internal.reflect.Method.invoke0(Native Method)
  Caused by: java.io.IOException: closed
x \t... 23 more`,
  javac: `
  CartTest.java:9: error: cannot find symbol
x     assertEquals(2, secret());
x                     ^
    symbol: method total()`,
  go: `
x === RUN   TestA
      a_test.go:9: got 1, want 2
x --- FAIL: TestA (0.00s)
  panic: boom
x goroutine 7 [running]:
x shop.TestA(0xc000)
x \t/p/a_test.go:10 +0x1d
x created by testing.(*T).Run in goroutine 1
x \t/go/src/testing/testing.go:1851 +0x413
  ./a.go:3:2: undefined: Total`,
  rust: `
  thread 'a' panicked at tests/a.rs:2:5:
  assertion \`left == right\` failed
    left: 1
   right: 2
x stack backtrace:
x    0: rust_begin_unwind
x              at /rustc/library/std/src/panicking.rs:665:5
x note: run with \`RUST_BACKTRACE=1\` environment variable to display a backtrace`,
  '.NET': `
  Expected: 3
  Actual:   2
x    at Shop.Tests.Adds(Int32 i) in C:\\p\\Tests.cs:line 67
x --- End of stack trace from previous location ---
x    at System.Reflection.MethodBase.Invoke(Object obj, Object[] parameters)`,
  rspec: `
x Failure/Error: expect(secret).to eq(2)
  expected: 2
       got: 1
x # ./spec/a_spec.rb:11:in \`block (2 levels) in <top (required)>'
x ./lib/a.rb:3:in 'Cart#total'`,
  'an rspec block': `
x Failure/Error:
x   expect do
x     secret
x
x     secret
x   end.to raise_error
x
  expected an error`,
  php: `
  Failed asserting that 1 is identical to 2.
x /p/tests/CartTest.php:23
x Stack trace:
x #0 /p/Cart.php(12): secret('a')
x #1 {main}
x   ➜  12▕ expect(secret())->toBe(2);`,
  bats: `
x (in test file test/a.bats, line 3)
x   \`[ "$secret" = 2 ]' failed
  got 1`,
  prose: `
  wanted
  at least 3 items (got 2)
  at 12:30
  E   is a vowel`,
}

test.each(Object.entries(styles))('%s', (_, sample) => {
  const lines = sample.split('\n').slice(1)
  const unmarked = (some) => some.map((line) => line.slice(2)).join('\n')
  const kept = unmarked(lines.filter((line) => !line.startsWith('x')))
  expect(withoutStackTrace(unmarked(lines))).toBe(kept)
  expect(withoutStackTrace(kept)).toBe(kept)
})

test.each([
  ['    def test_a():\n>       assert secret() == 2\nE       assert 1 == 2\n\na.py:3: AssertionError', 'assert 1 == 2'],
  ['a.py:3: in test_a\n    secret()\nE   KeyError: 1', 'KeyError: 1'],
  ['    @mark(secret)\n    def test_a():\n        secret()', ''],
  [
    'The expression evaluated to a falsy value:\n\n  assert(a &&\n\n    secret)\n\nmore',
    'The expression evaluated to a falsy value\nmore',
  ],
  ['Condition not satisfied:\n\nsecret == 2\n|      |\n1      false\n', 'Condition not satisfied'],
  ['assertion failed: secret(1,\n    secret)', 'assertion failed'],
  ['/p/a.js:3\n  secret(;\n         ^\n\nSyntaxError: bad', 'in /p/a.js:3\n\nSyntaxError: bad'],
  [
    'error: mismatched\n --> a.rs:1:3\n  |\n1 | secret\n  |   ^^^ expected `u32`',
    'error: mismatched\n --> a.rs:1:3\nexpected `u32`',
  ],
  ['\x1b[31mred\x1b[39m\r\n\x1b]8;;file:///a\x07link\x1b]8;;\x07\x00', 'red\nlink'],
])('%j becomes %j', (text, expected) => {
  expect(withoutStackTrace(text)).toBe(expected)
})

test('a long message is bounded, and a long value leaves room for the next', () => {
  expect(withoutStackTrace('a line\n'.repeat(50_000))).toHaveLength(2000)
  expect(withoutStackTrace(`Expected: ${'a'.repeat(100_000)}\nReceived: b`)).toMatch(/^Expected: a+…\nReceived: b$/)
})
