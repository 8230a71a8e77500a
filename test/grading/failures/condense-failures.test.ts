import { expect, test } from 'vitest'
import { condenseFailures, describeCauses } from '../../../src/grading/failures/condense-failures.js'
import { shortMessage } from '../../../src/grading/failures/report-failures.js'

const failure = (test: string, message: string, step = 'suite') => ({ test, step, message })
const many = (make: (index: number) => ReturnType<typeof failure>) => Array.from({ length: 200 }, (_, n) => make(n))
const namesIn = (failures) => condenseFailures(failures).map(({ test }) => test)
const broken = failure('a_test.go > TestTotal/empty', 'a_test.go:9: got 5, want 6')

test('a test that several runs and commands show is one failure', () => {
  const failures = [
    failure(
      'make test',
      'exited with 2\n--- FAIL: TestTotal (0.00s)\n  --- FAIL: TestTotal/empty\nFAIL\tshop\t0.1s\nFAIL',
      '1',
    ),
    failure('a_test.go > TestTotal', 'failed'),
    broken,
    { ...broken, message: 'a_test.go:10: got 5, want 6' },
    failure('go test ./...', `exited with 1\nFAILED a_test.go > TestTotal\nFAILED ${broken.test}\n  ${broken.message}`),
  ]
  expect(condenseFailures(failures)).toEqual([
    { ...broken, message: `${broken.message}\nThis also fails: make test, go test ./...` },
  ])
})

test.for([
  ['another test', '--- FAIL: TestTotal (0.00s)\n--- FAIL: TestTotalTax (0.00s)'],
  ["a linter's error", '--- FAIL: TestTotal (0.00s)\na.go:3:1: unused variable'],
  ['a test of the same name in another file', 'FAILED b_test.go > TestTotal/empty'],
  ['a test of the same name in another Python file', 'FAILED b.py::TestTotal'],
  ['nothing that is known', 'coverage is too low'],
])('a command stays when its output has %s', ([, output]) => {
  expect(namesIn([broken, failure('make', `exited with 1\n${output}`)])).toEqual([broken.test, 'make'])
})

test('an error that stops many files is told once, with a count', () => {
  const error = 'shop: build failed\n./a.go:3:1: undefined: tax'
  const failures = [
    failure('a_test.go', error),
    failure('b_test.go', error),
    ...many((n) => failure(`${n % 2 ? 'a' : 'b'}_test.go > Test${n}`, 'did not run')),
    failure('go vet ./...', 'exited with 1\nvet: ./a.go:3:1: undefined: tax'),
  ]
  const notes = '1 more failed in the same way: b_test.go\n200 tests did not run.\nThis also fails: go vet ./...'
  expect(condenseFailures(failures)).toEqual([failure('a_test.go', `${error}\n${notes}`)])
})

test('tests that did not run for no known file are one entry', () => {
  const failures = [
    failure('pytest', 'conftest.py does not load'),
    ...many((n) => failure(`a.py::t${n}`, 'did not run')),
  ]
  expect(condenseFailures(failures)).toEqual([
    failures[0],
    failure('a.py::t0', 'did not run\n199 other tests did not run.'),
  ])
})

test('one exception in many tests is one cause, whatever they printed and however their messages were cut', () => {
  const error = `OperationalError: connection refused\n${'Is the server running? '.repeat(10)}`
  const failures = many((n) => {
    const message = `${error}\nCaptured output:\ntry ${n}`
    return failure(`a.py::t${n}`, n < 50 ? message : shortMessage(message))
  })
  const condensed = condenseFailures(failures)
  expect(condensed).toHaveLength(1)
  expect(condensed[0].message).toContain('199 more failed in the same way: a.py::t1, a.py::t2')
  expect(describeCauses(failures)[0]).toMatch(/^200 failures: OperationalError: connection refused/)
})

test('assertions whose values differ stay apart, and so do a few that read alike', () => {
  expect(namesIn(many((n) => failure(`a.py::t${n}`, `AssertionError\nCaptured output:\ngot ${n}`)))).toHaveLength(200)
  expect(namesIn([failure('a.py::x', 'assert 1 == 2'), failure('a.py::y', 'assert 1 == 2')])).toHaveLength(2)
})
