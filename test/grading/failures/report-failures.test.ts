import { expect, test } from 'vitest'
import { inheritedMatcher, reportFailures } from '../../../src/grading/failures/report-failures.js'
import { ensureServed, startsUnrunnable } from '../../../src/grading/failures/unrunnable.js'
import { Store } from '../../../src/store/git/store.js'
import { makeFolder } from '../../support/files.js'

const step = {
  id: '2',
  checks: [],
  files: [{ from: 'check.js', to: 'check.js' }],
  replaces: { steps: [], patterns: [] },
}
const after = (failed, tree = 'base') => ({
  step,
  base: 'base',
  kept: [{ step: '1', tree, verdict: { failures: [{ test: failed }] } }],
})

test.for([
  ['a test that failed on the base', after('a > x'), '1', true],
  ['a test whose file did not load there', after('a'), '1', true],
  ['no other test', after('a > y'), '1', false],
  ["none of the step's own", after('a > x'), '2', false],
  ['none that failed on another tree', after('a > x', 'other'), '1', false],
])('inherited is %s', ([, request, owner, expected]) => {
  expect(inheritedMatcher(request)({ test: 'a > x', step: owner })).toBe(expected)
})

test('a step starts unrunnable only after a kept failure of setup or the runner', () => {
  expect(startsUnrunnable(after('setup'))).toBe(true)
  expect(startsUnrunnable(after('a > x'))).toBe(false)
})

test('a service that is down before the work is an error, unless it is unwritten or a kept step broke it', () => {
  const down = (more) => ({ downServices: new Map([['db', { name: 'db', message: 'exited', ...more }]]) })
  expect(() => ensureServed(down())).toThrow('The service db does not start before any step')
  expect(() => ensureServed(down({ isUnwritten: true }))).not.toThrow()
  expect(() => ensureServed(down(), after('service: db'))).not.toThrow()
})

test("failures are reported once, the step's own first, and without the source of a sealed file", async () => {
  const store = new Store(makeFolder({}))
  const source = 'assert.equal(total(cart), 70)'
  const sealed = new Map([['check.js', await store.add(source)]])
  const grading = {
    step,
    base: 'base',
    kept: [],
    chain: { steps: [step] },
    runtime: { store },
    sealed,
    startResults: { held: {} },
  }
  const ofSuite = { test: 'old', step: 'suite', message: 'failed' }

  expect(
    await reportFailures(grading, [ofSuite, ofSuite, { test: 'own', step: '2', message: `at ${source}` }]),
  ).toEqual([{ test: 'own', step: '2', message: 'at […]' }, ofSuite])
})
