import { expect, test } from 'vitest'
import { resultOf } from '../../../src/audit/runs/file-run.js'
import { withObservations } from '../../../src/audit/runs/log.js'

test.for([
  ['AssertionError: expected 1 to be 2', 'assertion'],
  ['Error: expect(received).toBe(expected)', 'assertion'],
  ['Error: Snapshot `a 1` mismatched', 'assertion'],
  ['TypeError: Expected a string', 'crash'],
  ['Error: Unexpected token', 'crash'],
  ['Error: Test timed out in 5000ms.', 'time-out'],
])('a failure with "%s" counts as: %s', ([message, outcome]) => {
  expect(resultOf({ id: 'a', outcome: 'failed', message }).outcome).toBe(outcome)
})

test('a time-out counts only if the test had the processor, or looped', () => {
  const seen = { type: 'test', round: 0, name: 'a', ms: 9000, turns: 1, looped: false, starved: true }
  const outcomeWith = (logged) => withObservations({ outcome: 'time-out' }, { ...seen, ...logged }).outcome
  expect(outcomeWith({})).toBe('unclear')
  expect(outcomeWith({ starved: false })).toBe('time-out')
  expect(outcomeWith({ looped: true })).toBe('time-out')
})
