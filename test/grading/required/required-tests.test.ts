import { describe, expect, test } from 'vitest'
import { loadCheckRunner } from '../../../src/grading/checks/run-checks.js'
import { emptyVerdict } from '../../../src/grading/context.js'
import { requiredAsDelivered } from '../../../src/grading/delivered/delivered-requirements.js'
import { emptyPrecheck } from '../../../src/grading/preflight/precheck.js'
import { compareResults } from '../../../src/grading/required/compare-results.js'
import { collectRequiredTests } from '../../../src/grading/required/required-tests.js'
import { listStepRequirements, provingTests } from '../../../src/grading/required/step-requirements.js'
import { groupIds } from '../../../src/test-environment/test-ids.js'

const suite = { name: 'runner', required: true, canRun: () => true }
const refOf = (id) => ({ id, file: id.split(' > ')[0] })
const ids = (...names) => groupIds(names.map(refOf))
const report = (outcomes, problems = []) => ({
  tests: new Map(Object.entries(outcomes).map(([id, outcome]) => [id, { ...refOf(id), outcome, suite }])),
  problems: problems.map((file) => ({ file, message: 'does not load', suite })),
  timedOut: false,
})
const startResults = {
  passed: ids('old > a'),
  failed: ids('old > red'),
  skipped: ids('old > off'),
  problems: [],
  held: {},
}
const stepWith = (id, more = {}) => ({ id, checks: [], files: [], replaces: { steps: [], patterns: [] }, ...more })
const check = { kind: 'tests', files: ['own'] }

function inputs({ step = {}, earlier = [], precheck = {}, ...more } = {}) {
  const current = stepWith('2', { checks: [check], ...step })
  const kept = earlier.map((verdict) => ({ step: '1', tree: '', verdict: { ...emptyVerdict(), ...verdict } }))
  return {
    step: current,
    startResults,
    earlier: collectRequiredTests(startResults, kept, [stepWith('1'), current]),
    ownFiles: [{ file: 'own', isNamed: true }],
    precheck: { ...emptyPrecheck(), failed: ids('own > x'), ...precheck },
    isForeign: () => false,
    displaced: [],
    renewed: new Set(),
    adopted: new Set(),
    mayLoseTests: () => false,
    isFrozen: (file) => file === 'old',
    isInTree: () => true,
    ...more,
  }
}
const unmet = (required, results) => compareResults(required, results, '2').map(({ step, test }) => `${step}: ${test}`)
const green = { 'old > a': 'passed', 'old > red': 'failed', 'old > off': 'skipped', 'own > x': 'passed' }
const without = (id) => Object.fromEntries(Object.entries(green).filter(([other]) => other !== id))
const shared = [{ tests: ids('own > earlier') }]

describe('under the frozen test surface', () => {
  test.for([
    ['what was red or skipped at the start is not required', {}, green, []],
    ['a suite test must pass', {}, { ...green, 'old > a': 'failed' }, ['suite: old > a']],
    ['a skip is no pass', {}, { ...green, 'old > a': 'skipped' }, ['suite: old > a']],
    ['nor is a pass on a retry', {}, { ...green, 'own > x': 'flaky' }, ['2: own > x']],
    ['a missing test is no pass', {}, without('old > a'), ['suite: old > a']],
    ['a test that was skipped may not fail', {}, { ...green, 'old > off': 'failed' }, ['suite: old > off']],
    ["a test that shows only now is the step's too", {}, { ...green, 'own > y': 'failed' }, ['2: own > y']],
    ['a file that names no test fails', { precheck: { failed: {} } }, without('own > x'), ['2: own']],
    ["an earlier step's test stays required", { earlier: shared }, green, ['1: own > earlier']],
    ['unless a newer version of its file drops it', { earlier: shared, renewed: new Set(['own']) }, green, []],
    [
      'which it has not, if it ran there before the work',
      { earlier: shared, renewed: new Set(['own']), precheck: { passed: ids('own > earlier') } },
      green,
      ['1: own > earlier'],
    ],
    ['Replaces retires a test', { step: { replaces: { steps: [], patterns: ['a'] } } }, without('old > a'), []],
    [
      "Replaces retires a step's tests",
      { earlier: shared, step: { replaces: { steps: ['1'], patterns: [] } } },
      green,
      [],
    ],
    [
      "a set-aside step's test is not required where it shares the file",
      { isForeign: ({ id }) => id === 'own > y' },
      { ...green, 'own > y': 'failed' },
      [],
    ],
    [
      'nor is any but the named test, where the plan names one',
      { ownFiles: [{ file: 'own', only: ['x'], isNamed: true }] },
      { ...green, 'own > y': 'failed' },
      [],
    ],
    ['a named test must exist', { ownFiles: [{ file: 'own', only: ['x', 'z'], isNamed: true }] }, green, ['2: own']],
    [
      'a test that failed before the work may not vanish',
      {},
      { ...without('own > x'), 'own > y': 'passed' },
      ['2: own > x'],
    ],
    ['a test may leave a file that was adopted', { adopted: new Set(['old']) }, without('old > a'), []],
    ['but may not fail there', { adopted: new Set(['old']) }, { ...green, 'old > a': 'failed' }, ['suite: old > a']],
  ])('%s', ([, given, outcomes, expected]) => {
    expect(unmet(listStepRequirements(inputs(given), report(outcomes)), report(outcomes))).toEqual(expected)
  })

  test('a file that does not load has not lost its tests, whoever may edit it', () => {
    const results = report(without('old > a'), ['old'])
    const required = listStepRequirements(inputs({ adopted: new Set(['old']) }), results)
    expect(unmet(required, results)).toEqual(['suite: old', 'suite: old > a'])
  })

  test('a mined step is held to its list, and to nothing else', () => {
    const ledger = { added: [{ ...refOf('own > x'), owner: '2' }], retired: ['old > a'] }
    const results = report({ 'own > x': 'failed', 'own > y': 'failed', 'mine > z': 'failed' }, ['other'])
    expect(unmet(listStepRequirements(inputs({ step: { ledger } }), results), results)).toEqual(['2: own > x'])
  })

  test.for([
    ['a test that failed before', {}, ['own > x']],
    ['a test whose file did not load', { precheck: { failed: {}, broken: ['own'] } }, ['own > x']],
    ['no test that passed even once', { precheck: { passed: ids('own > x') } }, []],
    ["no model's draft", { step: { checks: [{ ...check, drafted: true }] } }, []],
  ])('proof is %s', ([, given, expected]) => {
    expect(provingTests(inputs(given), [refOf('own > x')], report(green))).toEqual(expected)
  })
})

describe('as delivered', () => {
  const grown = [{ suite: { added: ids('new > b', 'old > red'), removed: [] } }]
  const now = { 'old > a': 'passed', 'old > red': 'passed', 'new > b': 'passed' }
  test.for([
    ['what was red at the start may stay red', [], { 'old > a': 'passed', 'old > red': 'failed' }, [], []],
    ["the agent's new test must pass", [], { 'old > a': 'passed', 'new > b': 'failed' }, ['suite: new > b'], []],
    ['a new test may be skipped', [], { 'old > a': 'passed', 'new > b': 'skipped' }, [], []],
    ['a mended test must go on passing', grown, { ...now, 'old > red': 'failed' }, ['suite: old > red'], []],
    ["an earlier step's test may not be skipped", grown, { ...now, 'new > b': 'skipped' }, [], ['new > b']],
    ['or go missing', grown, { 'old > a': 'passed', 'old > red': 'passed' }, [], ['new > b']],
  ])('%s', ([, earlier, outcomes, failures, lost]) => {
    const { delivered } = inputs({ earlier }).earlier
    const results = report(outcomes)
    const required = requiredAsDelivered(
      { startResults, suite: delivered, neverRan: () => false, isOutOfSight: () => false },
      results,
    )
    expect(unmet(required, results)).toEqual(failures)
    expect(required.lost.map(({ id }) => id)).toEqual(lost)
  })
})

test('an unknown kind of check is an error', async () => {
  await expect(loadCheckRunner({ kind: 'telepathy' })).rejects.toThrow('cannot run a check of the kind "telepathy"')
})

describe('a step that is kept after a later one of the plan', () => {
  const collect = (second, first) => {
    const keep = (step, verdict) => ({ step, tree: '', verdict: { ...emptyVerdict(), ...verdict } })
    const steps = ['1', '2', '3'].map((id) => stepWith(id))
    return collectRequiredTests(startResults, [keep('2', second), keep('1', first)], steps)
  }

  test("may let that one's test go", () => {
    const { tests, delivered } = collect({ joined: ids('new > b') }, { retired: ['new > b'] })
    expect([...tests.keys()]).toEqual(['old > a'])
    expect([...delivered.keys()]).toEqual(['old > a'])
  })

  test("has its unapproved edits guarded against, whatever was approved in that one's", () => {
    const pinned = { tree: 'before', paths: ['old'], tests: ids('old > a') }
    expect(collect({ unpins: true }, { pinned }).pinned).toEqual([{ ...pinned, moves: [] }])
  })
})
