import { expect, test } from 'vitest'
import { judgeBehaviour } from '../../../src/grading/probes/behaviour-runner.js'
import { replacesCommand, selectInputs } from '../../../src/grading/probes/select-inputs.js'
import { showComparison } from '../../../src/grading/probes/shown-comparison.js'
import { readCheckCell } from '../../../src/plan/checks/read-cell.js'
import { createSecretMask } from '../../../src/store/secrets/secrets.js'

const secret = 'q8Zr2LmX0vTb7Yw4'
const mask = createSecretMask([secret])
const same = (command, more = {}) => ({ command, owner: '2', before: '1', after: '1', isChanged: false, ...more })
const changed = (command, more = {}) => same(command, { after: '2', isChanged: true, ...more })
const step = (id, answers = [], replaces = {}) => ({
  id,
  answers,
  checks: answers.flatMap((answer) => (answer.outcomes.length > 0 ? { kind: 'example', ...answer } : [])),
  replaces: { steps: [], patterns: [], ...replaces },
})

test.each(['keeps: behaviour', 'Keeps: Behavior.', '**keeps:** behaviour', 'keep: `behaviour`'])('reads %s', (cell) => {
  expect(readCheckCell(cell, {})).toEqual([{ kind: 'behaviour', keeps: true }])
})

test('a command counts once, and an answered example in force is no probe', () => {
  const inputs = ['a', 'b', 'a ', 'words', 'own'].map((command, index) => ({ command, owner: String(index) }))
  const first = step('1', [
    { command: 'b', outcomes: ['1'] },
    { command: 'words', outcomes: [] },
  ])
  const select = (replaces) =>
    selectInputs(inputs, [first, step('2', [{ command: 'own', outcomes: ['1'] }], replaces)]).map(({ owner }) => owner)
  expect(select({})).toEqual(['0', '3'])
  expect(select({ steps: ['1'] })).toEqual(['0', '1', '3'])
  expect(select({ patterns: ['b'] })).toEqual(['0', '1', '3'])
})

test.each([
  ['run.sh  a', './run.sh a', true],
  ['keeps: behaviour > ls *', 'ls *', true],
  ['ls *', 'ls src', false],
  ['out.txt', 'make > out.txt', false],
])('Replaces %s names the command %s: %s', (pattern, command, isNamed) => {
  expect(replacesCommand(step('1', [], { patterns: [pattern] }), command)).toBe(isNamed)
})

test('a difference is a named case with before against after, and verifies nothing', () => {
  expect(judgeBehaviour([same('a'), changed('b', { after: `x\n${secret}` })], '2', mask)).toEqual({
    cases: [
      {
        name: 'keeps: behaviour > b',
        failure: 'must give what it gave before this step\nbefore: 1\nafter:  x\n        [secret]',
      },
    ],
  })
})

test('an input whose spaces matter is given as it ran', () => {
  const { cases } = judgeBehaviour([changed('trim "a  b"')], '2', mask)
  expect(cases[0].failure).toContain('input:  trim "a  b"\n')
})

test.each([
  ['nothing differs', [same('a'), same('b', { whyUnusable: 'varies' })], 'passes'],
  ['a probe hangs now', [changed('a', { failed: 'after', whyUnusable: 'hangs' })], 'fails'],
  ['an error is gone', [same('a'), changed('b', { failed: 'before' })], 'fails'],
  ['a probe written after the work differs', [changed('a', { isAdded: true })], 'fails'],
  ['it may call a new helper', [same('a'), changed('b', { failed: 'before', isAdded: true })], 'waits'],
  ["it is an earlier step's", [same('a'), changed('b', { failed: 'before', isAdded: true, owner: '1' })], 'fails'],
  ['there is no probe', [], 'waits'],
  ['none is usable', [same('a', { whyUnusable: 'varies' }), same('b', { failed: 'both' })], 'waits'],
  ['all failed before', [changed('a', { failed: 'before' }), changed('b', { failed: 'both' })], 'waits'],
  ['the only probe gives another error', [changed('a', { failed: 'both' })], 'fails'],
  ["only an earlier step's is usable", [same('a', { failed: 'both' }), same('b', { owner: '1' })], 'waits'],
  [
    "only an earlier step's is usable, and it differs",
    [same('a', { failed: 'both' }), changed('b', { owner: '1' })],
    'fails',
  ],
  ['the examiner saw no need for more', [same('b', { owner: '1' })], 'passes'],
  ['the examiner failed', [same('b', { owner: '1' })], 'waits', true],
  ['the examiner failed, and `ask` gave probes', [same('a')], 'passes', true],
])('when %s', (_, results, expected, hasExaminerFailed = false) => {
  const { cases = [], needsPerson } = judgeBehaviour(results, '2', mask, hasExaminerFailed)
  expect((cases.length > 0 && 'fails') || (needsPerson && 'waits') || 'passes').toBe(expected)
})

test('a stored outcome has no secret, is bounded, and still shows its difference', () => {
  const withSecret = showComparison(changed('a', { before: secret, after: `${secret}!` }), mask)
  expect(withSecret).toMatchObject({ before: '[secret]', after: '[secret]!', whyUnusable: 'prints a secret' })
  const long = (middle) => `${'x'.repeat(9000)}${middle}${'y'.repeat(9000)}`
  const shown = showComparison(changed('a', { before: long('old'), after: long('new') }), mask)
  expect([shown.before.length, shown.after.length]).toEqual([4000, 4000])
  expect([shown.before, shown.after]).toEqual([expect.stringContaining('xoldy'), expect.stringContaining('xnewy')])
  expect(shown.whyUnusable).toBe('prints more than 4000 characters')
  expect(showComparison(changed('a', { before: secret }), mask).whyUnusable).toBeUndefined()
})
