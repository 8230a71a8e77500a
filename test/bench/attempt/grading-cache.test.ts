import { expect, test } from 'vitest'
import { InstabilityMonitor, requestKey } from '../../../src/bench/attempt/grading-cache.js'
import { emptyVerdict } from '../../../src/grading/context.js'

const keyAfter = (verdict) => {
  const kept = [{ step: '1', tree: 'first', verdict: { ...emptyVerdict(), ...verdict } }]
  return requestKey({ step: { id: '2' }, base: 'first', kept, startResults: {} })
}

test.for([
  { proof: ['a test'] },
  { tests: { '': ['a test'] } },
  { retired: ['a test'] },
  { failures: [{ test: 'a test', step: '1', message: 'failed' }] },
])('a grading is not reused after an earlier verdict that differs by %o', (verdict) => {
  expect(keyAfter(verdict)).not.toEqual(keyAfter({}))
})

test('a grading is reused after an earlier verdict that differs only in its notes', () => {
  expect(keyAfter({ notes: ['It was slow.'] })).toEqual(keyAfter({}))
})

test.for([
  [{ code: 1 }, 0],
  [{ code: 137, ended: 'aborted' }, 0],
  [{ code: 137 }, 1],
  [{ code: 137, ended: 'timed-out' }, 1],
])('a command that ends with %o counts as %i incidents', async ([exit, incidents]) => {
  const monitor = new InstabilityMonitor()
  await monitor.watch({ run: async () => exit }).run()
  expect(monitor.incidents).toBe(incidents)
})
