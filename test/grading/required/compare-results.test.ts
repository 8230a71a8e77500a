import { join } from 'node:path'
import { expect, test } from 'vitest'
import { compareResults } from '../../../src/grading/required/compare-results.js'
import { Journal } from '../../../src/store/journal/journal.js'
import { createSecretMask } from '../../../src/store/secrets/secrets.js'
import { makeFolder } from '../../support/files.js'

const suite = { name: 'runner', required: true }
const results = (problems, more = {}) => ({
  tests: new Map(),
  problems: problems.map((problem) => ({ suite, message: 'broken', ...problem })),
  timedOut: false,
  ...more,
})
const failing = (required, found) =>
  compareResults({ tests: [], oldProblems: [], ...required }, found, '2').map(({ step, test }) => `${step}: ${test}`)
const old = [{ file: 'a', message: 'broken' }]
const required = { id: 'a > x', file: 'a', owner: '1' }

test.for([
  ['a runner that crashes fails the suite', {}, {}, ['suite: runner']],
  ["a runner that is only there for the step's files fails the step", {}, { suite: { name: 'other' } }, ['2: other']],
  ['a broken file that nobody needs is let be', {}, { file: 'a' }, []],
  ['a broken file fails whoever owns its tests', { tests: [required] }, { file: 'a' }, ['1: a', '1: a > x']],
  ['a file that must load fails its owner', { mustLoad: new Map([['a', '1']]) }, { file: 'a' }, ['1: a']],
  ['unless it was broken so at the start', { mustLoad: new Map([['a', '1']]), oldProblems: old }, { file: 'a' }, []],
  ['and not otherwise', { mustLoad: new Map([['a', '1']]), oldProblems: old }, { file: 'a', message: 'new' }, ['1: a']],
  [
    "the step's own file is never excused",
    { mustLoad: new Map([['a', '2']]), oldProblems: old },
    { file: 'a' },
    ['2: a'],
  ],
  ['where only listed tests count, a problem alone fails nothing', { oldProblems: 'all' }, {}, []],
])('%s', ([, requirements, problem, expected]) => {
  expect(failing(requirements, results([problem]))).toEqual(expected)
})

test('after a time-out no test gets a second try', () => {
  const compare = (found) => compareResults({ tests: [required], oldProblems: [] }, found, '2')[0].rerun
  expect(compare(results([]))).toEqual({ test: { id: 'a > x', file: 'a' }, isMissing: true })
  expect(compare(results([], { timedOut: true }))).toBeUndefined()
})

test('a problem from the start is still known when the journal has masked a password in it', () => {
  const message = 'cannot reach postgres://shop:k8Vq2mXw9TzR@db (refused)'
  const journal = Journal.create(join(makeFolder({}), 'journal.jsonl'))
  journal.mask = createSecretMask([])
  const survey = { suites: [], passed: {}, failed: {}, skipped: {}, problems: [{ message }], held: {}, slowestMs: 0 }
  const oldProblems = journal.append({ type: 'surveyed', key: '', survey }, 0).survey.problems

  expect(oldProblems[0].message).toContain('[secret]')
  expect(failing({ oldProblems }, results([{ message }]))).toEqual([])
  expect(failing({ oldProblems }, results([{ message: `${message}, and more` }]))).toEqual(['suite: runner'])
})
