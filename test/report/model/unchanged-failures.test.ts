import { expect, test } from 'vitest'
import { script } from '../journals.js'

const changed = { tree: 'f'.repeat(40) }
const command = { kind: 'command', name: 'cat a', source: 'person' }

/** Step 2 after two rounds that fail in the same way. */
function afterRepair(failure, { repair = changed, first = {}, second = {}, ...options } = {}) {
  const run = script([first, second], options).pass('1')
  run.start('2').end('2', 'Done.', changed).grade('2', [failure])
  run.start('2').end('2', 'Done.', repair).grade('2', [failure])
  return run.finish().summary.steps[1]
}

test('a step’s own check is doubted when a repair fails it in the same way', () => {
  const { doubted, advice } = afterRepair(['2', 't2'])
  expect(doubted).toMatchObject([{ test: 't2' }])
  expect(advice).toContain('the check itself may be wrong')
})

test.each([
  ['a fault of the work', ['2', 'the request'], {}],
  ['an always command', ['suite', 'sh lint.sh'], {}],
  ['a test of the suite', ['suite', 'old'], {}],
  ['a repair that crashed', ['2', 't2'], { repair: { ...changed, ending: 'crashed' } }],
  ['work that changes nothing', ['2', 't2'], { repair: {} }],
  ['an earlier check in a backlog, which has no Replaces cell', ['1', 't1'], { detected: {} }],
])('no advice is given for %s', (_, failure, options) => {
  expect(afterRepair(failure, options)).toMatchObject({ status: 'failed', doubted: [], advice: null })
})

test('Replaces is advised by name for an earlier step’s test, and by the step’s id for its command', () => {
  const ofTest = afterRepair(['1', 't1'])
  expect(ofTest.doubted).toEqual([])
  expect(ofTest.advice).toContain('write `t1` under Replaces in the row of step 2')
  expect(afterRepair(['1', 'cat a'], { first: { checks: [command] } }).advice).toContain('write `1` under Replaces')
})

const example = { checks: [{ kind: 'example', name: 'total 0', source: 'person' }] }
const behaviour = { checks: [{ kind: 'behaviour', name: 'keeps: behaviour', source: 'person' }] }

test.each([
  [['2', 'total 0'], { second: example }, 'your answer may be wrong'],
  [['1', 'total 0'], { first: example }, 'that answer of step 1, write `total 0` under Replaces in the row of step 2'],
  [['1', 'total 0'], { first: example, detected: {} }, 'that answer of step 1, remove it'],
  [['2', 'keeps: behaviour > a > b'], { second: behaviour }, 'write `a > b` under Replaces in the row of step 2'],
])('the advice for %j names the answer or the probe', (failure, options, advice) => {
  expect(afterRepair(failure, options).advice).toContain(advice)
})
