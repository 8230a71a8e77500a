import { expect, test } from 'vitest'
import { outcomes, problems, read } from '../reports.js'

const ctrf = (tests, summary = {}) => read(JSON.stringify({ results: { summary, tests } }, null, 2))

test.each([
  [{ status: 'passed' }, 'passed'],
  [{ status: 'failed', flaky: true }, 'failed'],
  [{ status: 'passed', flaky: true }, 'flaky'],
  [{ status: 'passed', retryAttempts: [{ status: 'failed' }] }, 'flaky'],
  [{ status: 'skipped' }, 'skipped'],
  [{ status: 'pending' }, 'skipped'],
  [{ status: 'other', suite: null, message: null }, 'skipped'],
])('CTRF %j is %s', (fields, outcome) => {
  expect(outcomes(ctrf([{ name: 't', ...fields }]))).toEqual({ t: outcome })
})

test('a CTRF id is the file, the suites and the name', () => {
  const entry = {
    name: 'adds',
    suite: ['a.js', 'cart'],
    filePath: './a.js',
    status: 'failed',
    message: 'no',
    trace: 'x',
  }
  expect(ctrf([entry, { ...entry, status: 'passed' }]).tests).toEqual([
    { id: 'a.js > cart > adds', file: 'a.js', outcome: 'failed', message: 'no' },
    { id: 'a.js > cart > adds (2)', file: 'a.js', outcome: 'passed' },
  ])
})

test('an unknown CTRF status, or a failure that only the summary knows, is not green', () => {
  expect(problems(ctrf([{ name: 't', status: 'broken' }]))).toEqual([
    expect.stringMatching(/unreadable.*tests\.0\.status/),
  ])
  expect(problems(ctrf([{ name: 't', status: 'passed' }], { failed: 1 }))).toEqual([expect.stringContaining('summary')])
})

const trx = (results, rest = '') => read(`<TestRun xmlns="urn:trx"><Results>${results}</Results>${rest}</TestRun>`)
const result = (name, outcome, body = '') =>
  `<UnitTestResult testId="1" testName="${name}" outcome="${outcome}">${body}</UnitTestResult>`

test.each([
  ['Passed', 'passed'],
  ['NotExecuted', 'skipped'],
  ['Inconclusive', 'skipped'],
  ['Failed', 'failed'],
  ['Timeout', 'failed'],
  ['Aborted', 'failed'],
  ['', 'failed'],
])('TRX outcome [%s] is %s', (written, outcome) => {
  expect(outcomes(trx(result('t', written)))).toEqual({ t: outcome })
})

test('a TRX id names the class once, without its assembly', () => {
  const error = '<Output><ErrorInfo><Message>Expected: 3</Message><StackTrace>x</StackTrace></ErrorInfo></Output>'
  const method = '<TestMethod className="Shop.Cart, Shop, Version=1.0.0.0, Culture=neutral"/>'
  const definitions = `<TestDefinitions><UnitTest id="1">${method}</UnitTest></TestDefinitions>`
  expect(trx(result('Adds', 'Failed', error) + result('Shop.Cart.Removes', 'Passed'), definitions).tests).toEqual([
    { id: 'Shop.Cart > Adds', outcome: 'failed', message: 'Expected: 3' },
    { id: 'Shop.Cart.Removes', outcome: 'passed' },
  ])
})

test('the rows of a data-driven test stand for it, unless that hides its failure', () => {
  const withRow = (outcome) => trx(result('t', 'Failed', `<InnerResults>${result('t (1)', outcome)}</InnerResults>`))
  expect(outcomes(withRow('Failed'))).toEqual({ 't (1)': 'failed' })
  expect(outcomes(withRow('Passed'))).toEqual({ 't (1)': 'passed', t: 'failed' })
})

test('a crashed test host is a problem', () => {
  const info = '<RunInfos><RunInfo outcome="Error"><Text>host crashed</Text></RunInfo></RunInfos>'
  const summary = `<ResultSummary outcome="Failed">${info}</ResultSummary>`
  expect(problems(trx(result('t', 'Passed'), summary))).toEqual(['run failed with no failing test\nhost crashed'])
  expect(problems(trx(result('t', 'Failed'), summary))).toEqual([])
})
