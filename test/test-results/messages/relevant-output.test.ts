import { expect, test } from 'vitest'
import { failureGist, relevantOutput, withCapturedOutput } from '../../../src/test-results/messages/relevant-output.js'

const repeat = (times: number, line: (index: number) => string) =>
  Array.from({ length: times }, (_, index) => line(index)).join('\n')
const sql = repeat(
  400,
  (id) => `2026/01/02 10:00:00 /app/models.go:4 record not found\n[0.06ms] SELECT * FROM users WHERE id = ${id}`,
)

test.for([
  ['go test', '--- FAIL: TestTotal (0.00s)\n    total_test.go:9: total is 5, not 6'],
  ['testify', '--- FAIL: TestTotal (0.00s)\n    Error: Not equal:\n    expected: 6\n    actual  : 5'],
  ['TAP', 'not ok 3 - adds\n  expected: 6\n  actual: 5'],
  ['Jest', '  ● sums › adds\n    Expected: 6\n    Received: 5'],
  ['Mocha', '  1 failing\n  1) sums adds:\n     AssertionError: 5 == 6'],
  ['unittest', 'FAIL: test_total (test_a.A)\nAssertionError: 5 != 6'],
  ['tsc', "src/a.ts(3,5): error TS2322: Type 'string' is not assignable to type 'number'."],
  ['ESLint', "src/a.js\n  3:5  error  'total' is never used  no-unused-vars"],
  ['rustc', 'error[E0308]: mismatched types\n --> src/lib.rs:3:5'],
  ['Ruff', 'F401 `os` imported but unused\n --> app/main.py:1:8'],
])('keeps what %s says in the middle of a log', ([, failure]) => {
  const shown = relevantOutput(`${sql}\n${failure}\n${sql}\nmake: *** [test] Error 1`)
  expect(shown).toContain(failure)
  expect(shown).toContain('make: *** [test] Error 1')
  expect(shown.length).toBeLessThanOrEqual(1400)
})

test("keeps the names and a helper's arguments in pytest's output, and none of its listing", () => {
  const listing =
    '    def same(expected, got):\n>       assert expected == got\nE       AssertionError\n\ncommon.py:2: AssertionError'
  const shown = relevantOutput(
    `____ test_label ____\n\nexpected = 'due', got = 'Sum'\n\n${listing}\n--- Captured stdout call ---\n${sql}`,
  )
  expect(shown).toContain("____ test_label ____\nexpected = 'due', got = 'Sum'")
  expect(shown).not.toContain('def same')
})

test('gives the first of hundreds of failures their values', () => {
  const shown = relevantOutput(repeat(300, (n) => `--- FAIL: TestCase${n} (0.00s)\n    a_test.go:9: got ${n}, want 0`))
  expect(shown).toContain('TestCase1 (0.00s)\n    a_test.go:9: got 1, want 0')
  expect(shown.length).toBeLessThanOrEqual(1400)
})

test('puts errors before warnings, and takes no passing test for a failure', () => {
  const warnings = repeat(200, (n) => `src/w${n}.c:1:1: warning: unused\n ✓ throws error ${n}`)
  const shown = relevantOutput(`${warnings}\nsrc/a.c:2:3: error: no such member\n${warnings}`)
  expect(shown).toContain('src/a.c:2:3: error: no such member')
  expect(shown).not.toContain('✓')
})

test('leaves short output alone, and keeps the end of output in which nothing stands out', () => {
  expect(relevantOutput('a\n\n  at b.js:1:2')).toBe('a\n\n  at b.js:1:2')
  expect(relevantOutput(repeat(900, (n) => `row ${n}`))).toMatch(/^…\n.*row 899$/s)
})

test('tells how far a run got that has not failed', () => {
  expect(relevantOutput(repeat(300, (n) => `ok ${n} - case`))).toContain('ok 299 - case')
})

test('cuts a long line between words, so that no half of a secret escapes the mask', () => {
  expect(relevantOutput(`error: ${'a '.repeat(220)}${'s3cr3t'.repeat(10)} ${'b '.repeat(900)}`)).not.toContain('s3')
})

test('the gist of a failed build is its error', () => {
  const name = 'github.com/someone/a-project-with-a-long-name/articles'
  const message = `${name}: build failed\n# ${name} [${name}.test]\narticles/a_test.go:12:3: undefined: Reset`
  expect(failureGist(message, 100)).toContain('articles/a_test.go:12:3: undefined: Reset')
})

test("adds a bounded part of a test's output to its message", () => {
  const message = withCapturedOutput('AssertionError', `${sql}\nexpected 6, got 5\n${sql}`)
  expect(message).toMatch(/^AssertionError\nCaptured output:\n.*expected 6, got 5/s)
  expect(message.length).toBeLessThan(700)
})

test('says a long line once, so that the cure after it is not cut off', () => {
  const error =
    'a_test.go:6:2: missing go.sum entry for the module that provides assert; to add:\n\tgo get -t example.invalid/shop/common/everything'
  expect(failureGist(`${error}\n${error}`, 150)).toBe(error.replace('\n\t', ' '))
})
