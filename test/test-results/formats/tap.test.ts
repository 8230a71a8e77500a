import { expect, test } from 'vitest'
import { isGreen, outcomes, problems, read } from '../reports.js'

const tap = (...lines) => read(`${lines.join('\n')}\n`)

test('only leaves count, and SKIP and TODO are skipped', () => {
  const report = tap(
    'TAP version 14',
    '# Subtest: cart',
    '    ok 1 - adds',
    '    not ok 2 - removes',
    '    ok 3 - later # SKIP no card',
    '    not ok 4 - wish # todo',
    '    1..4',
    'not ok 1 - cart # time=3.5ms',
    'ok 2 - buffered {',
    '    ok 1',
    '    1..1',
    '}',
    '# Subtest: nothing here',
    '    1..0 # SKIP',
    'ok 3 - nothing here',
    '1..3',
  )
  expect(outcomes(report)).toEqual({
    'cart > adds': 'passed',
    'cart > removes': 'failed',
    'cart > later': 'skipped',
    'cart > wish': 'skipped',
    'buffered > test 1': 'passed',
    'nothing here': 'skipped',
  })
  expect(report.problems).toEqual([])
})

test.each([
  ['ok 1 - says "hi" \\# größe 😀', 'says "hi" # größe 😀', 'passed'],
  ['ok 1 - fixes #12 and # 13', 'fixes #12 and # 13', 'passed'],
  ['ok 1 - fixes #12 # SKIP', 'fixes #12', 'skipped'],
  ['not ok 1 - reads \\# TODO', 'reads # TODO', 'failed'],
  ['ok 1 - fixes #12 # time=4ms', 'fixes #12', 'passed'],
  ['ok 1 adds # in 12 ms', 'adds', 'passed'],
  ['not ok 1 - parses {', 'parses {', 'failed'],
  ['not ok 1 - a\u2028b', 'a b', 'failed'],
  ['\x1b[31mnot ok\x1b[0m 1 - red', 'red', 'failed'],
])('%j is one whole id', (line, id, outcome) => {
  expect(outcomes(tap('1..1', line))).toEqual({ [id]: outcome })
})

test('repeated names never merge', () => {
  expect(outcomes(tap('not ok 1 - a', 'ok 2 - a', '1..2'))).toEqual({ a: 'failed', 'a (2)': 'passed' })
})

test.each([
  ['fewer points', ['1..2', 'ok 1']],
  ['more points', ['1..1', 'ok 1', 'ok 2']],
  ['fewer points and a failure', ['1..2', 'not ok 1']],
  ['no plan', ['ok 1']],
  ['a repeated number', ['1..2', 'ok 1', 'ok 1']],
  ['a failure after the closing plan', ['ok 1', '1..1', 'not ok 2']],
  ['a bail-out after the closing plan', ['ok 1', '1..1', 'Bail out!']],
  ['a short subtest', ['# Subtest: a', '    1..2', '    ok 1', 'ok 1 - a', '1..1']],
  ['an unclosed subtest', ['1..1', 'ok 1', '# Subtest: a', '    ok 1', '    1..1']],
  ['a second stream that stops at once', ['ok 1', '1..1', 'TAP version 13']],
])('the plan is not met with %s', (_, lines) => {
  expect(problems(tap(...lines))).toEqual([expect.stringContaining('plan not met')])
})

test('nothing after a bail-out counts, even from a subtest', () => {
  const report = tap('# Subtest: a', '    ok 1 - b', '    Bail out! no database', 'ok 1 - a', 'ok 2 - c', '1..2')
  expect(outcomes(report)).toEqual({ 'a > b': 'passed' })
  expect(problems(report)).toEqual(['bailed out: no database'])
})

test('a parent that fails while its subtests pass is a problem', () => {
  const report = tap(
    '# Subtest: a',
    '    ok 1',
    '    1..1',
    'not ok 1 - a',
    '  ---',
    '  error: hook broke',
    '  ...',
    '1..1',
  )
  expect(problems(report)).toEqual(['a failed with no failing test\nhook broke'])
})

test('streams written one after another are all read', () => {
  const report = tap('TAP version 13', 'ok 1 - a', '1..1', 'TAP version 13', 'not ok 1 - b', '1..1')
  expect(outcomes(report)).toEqual({ a: 'passed', b: 'failed' })
  expect(report.problems).toEqual([])
})

test('a YAML block gives the values and the file, but no results, stack or source', () => {
  const block = ['message: not equal', 'wanted: 2', 'found: "2"', 'location: /p/a.js:3:1', 'source: secret()']
  const yaml = ['---', ...block, 'stack: |', '  not ok 2 - secret', '...'].map((line) => `  ${line}`)
  expect(tap('not ok 1 - a', ...yaml, '1..1')).toEqual({
    tests: [{ id: 'a', file: '/p/a.js', outcome: 'failed', message: "not equal\nwanted: 2\nfound: '2'" }],
    problems: [],
  })
})

test('without YAML, the comments or indented lines after a failure are its message', () => {
  const report = tap(
    '1..2',
    'not ok 1 a',
    '# got 1',
    '# want 2',
    'not ok 2 b',
    '  3 is not 4',
    '      at f (a.js:1:2)',
    '# tests 2',
  )
  expect(report.tests.map(({ message }) => message)).toEqual(['got 1\nwant 2', '3 is not 4'])
})

test('indented output does not turn a test into a parent', () => {
  const report = tap('# Subtest: a', '    some output', 'ok 1 - a', '1..1')
  expect(outcomes(report)).toEqual({ a: 'passed' })
  expect(isGreen(report)).toBe(true)
})

test('spaces at the ends of lines change nothing', () => {
  const lines = ['TAP version 13', 'ok 1 - a', 'not ok 2 - b', '1..2']
  expect(tap(...lines.map((line) => `${line}  `))).toEqual(tap(...lines))
})
