import { expect, test } from 'vitest'
import { readGoPackages } from '../../../src/test-results/formats/go-json.js'
import { goEvents, outcomes, problems, read } from '../reports.js'

const ran = (end, name = 'TestA', pkg = 'p') => [
  ['run', pkg, name],
  [end, pkg, name],
]

test('each package and test pair is one test, parents too', () => {
  const text = goEvents(
    ['run', 'p', 'TestA'],
    ['run', 'p', 'TestA/x#01'],
    ...ran('skip', 'TestA', 'q'),
    ['output', 'p', 'TestA/x#01', '=== RUN   TestA/x#01\n    a_test.go:3: got 1, '],
    ['output', 'p', 'TestA/x#01', 'want 2\n--- FAIL: TestA/x#01 (0.01s)\n'],
    ['fail', 'p', 'TestA/x#01'],
    ['fail', 'p', 'TestA'],
    ['fail', 'p'],
    ['pass', 'q'],
    ['skip', 'empty'],
  )
  expect(readGoPackages(text)).toEqual({
    tests: [
      { package: 'p', name: 'TestA', outcome: 'failed' },
      { package: 'p', name: 'TestA/x#01', outcome: 'failed', message: 'a_test.go:3: got 1, want 2' },
      { package: 'q', name: 'TestA', outcome: 'skipped' },
    ],
    problems: [],
  })
  expect(Object.keys(outcomes(read(text)))).toEqual(['p > TestA', 'p > TestA/x#01', 'q > TestA'])
})

test.each([
  [['fail', 'fail', 'pass'], 'flaky'],
  [['pass', 'fail'], 'failed'],
  [['fail', 'pass', 'fail'], 'failed'],
  [['fail', 'skip'], 'failed'],
])('runs that end in %j make a test %s', (ends, outcome) => {
  const text = goEvents(...ends.flatMap((end) => [...ran(end), [end, 'p']]))
  expect(outcomes(read(text))).toEqual({ 'p > TestA': outcome })
})

test.each([
  ['fail', 'failed'],
  ['skip', 'skipped'],
])('within one run, a pass does not make up for a %s', (end, outcome) => {
  expect(outcomes(read(goEvents(...ran(end), ...ran('pass'), ['fail', 'p'])))).toEqual({ 'p > TestA': outcome })
})

test('a test that never finishes has failed, but a benchmark has no end to wait for', () => {
  const crash = [
    ['run', 'p', 'TestA'],
    ['output', 'p', undefined, 'panic: boom\n'],
    ['fail', 'p'],
  ]
  expect(read(goEvents(...crash, ['run', 'q', 'BenchmarkB'], ['pass', 'q']))).toEqual({
    tests: [{ id: 'p > TestA', outcome: 'failed', message: 'started and never finished\npanic: boom' }],
    problems: [],
  })
})

test.each([
  ['package-failed', 'p: package failed with no failing test', [['fail', 'p']]],
  ['unfinished', 'p: package started and never finished', []],
  [
    'unfinished',
    'p: package started and never finished',
    [
      ['start', 'p'],
      ['pass', 'p'],
    ],
  ],
])('a package can be %s while its tests pass: %#', (kind, message, rest) => {
  expect(readGoPackages(goEvents(...ran('pass'), ...rest)).problems).toEqual([{ package: 'p', kind, message }])
})

const compiler = '# p [p.test]\n./a.go:3:2: undefined: Total\n'
const built = [
  { Action: 'build-output', ImportPath: 'p [p.test]', Output: compiler },
  { Action: 'build-fail', ImportPath: 'p [p.test]' },
]

test.each([
  ['events', goEvents(...built, ['start', 'p'], { Action: 'fail', Package: 'p', FailedBuild: 'p [p.test]' })],
  ['build events alone', goEvents(...built)],
  ['plain text and events', compiler + goEvents(['output', 'p', undefined, 'FAIL\tp [build failed]\n'], ['fail', 'p'])],
  ['plain text alone', `${compiler}FAIL\tp [build failed]\n`],
])('a failed build told by %s is one problem with the compiler’s output', (_, text) => {
  expect(readGoPackages(text).problems).toEqual([
    { package: 'p', kind: 'build-failed', message: `p: build failed\n${compiler.trim()}` },
  ])
})

test('a foreign line is passed over, but a torn event is a problem', () => {
  const green = goEvents(...ran('pass'), ['pass', 'p'])
  expect(problems(read(`go: downloading x\n${green}{"level":"info"}\nhello\n`))).toEqual([])
  expect(problems(read(`${green}{"Action":"fa`))).toEqual(['an event is damaged or cut short'])
})
