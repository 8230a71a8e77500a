import { expect, test, vi } from 'vitest'
import { playOnBase } from '../../../src/qa/check/replays.js'
import { testStep } from '../../../src/qa/check/test-step.js'
import { inspect } from '../../../src/qa/inspect.js'

// What the browser saw is given, so that each rule of the verdict can be tried in no time.
vi.mock('../../../src/qa/inspect.js')
vi.mock('../../../src/qa/check/replays.js', async (original) => ({ ...(await original()), playOnBase: vi.fn() }))

const replay = { title: 'Undo', device: 'desktop', steps: [], assertion: { that: 'shows', text: 'Undone' } }
const finding = { title: 'Undo does nothing', expected: 'Undone', actual: 'Not', where: '', replay }
const criterion = { text: 'Undo works.', isImplied: true }

/** The failing cases of a step on which QA saw `seen`, and whose replays fare as `before` on the start tree. */
async function failuresOf(seen, { before = 'fixed', replayed = [] } = {}) {
  const explored = { pages: 1, actions: 1, untried: 0, devices: ['desktop'], refusedOrigins: [] }
  vi.mocked(inspect).mockResolvedValue({ obstacles: [], findings: [], criteria: [], explored, ...seen })
  vi.mocked(playOnBase).mockResolvedValue(new Map([[replay, before]]))
  const context = { chain: { settings: {}, steps: [] }, runtime: { sandboxPolicy: {} } }
  const served = { app: {}, failure: () => undefined }
  const { cases, failure } = await testStep({ ...context, name: 'qa', task: 'undo', served, replayed })
  return [failure ?? [], cases.flatMap((one) => (one.failure ? one.name : []))].flat()
}

test.each([
  ['reproduced', []],
  ['fixed', ['qa > Undo does nothing']],
  ['diverged', ['qa > Undo does nothing']],
])('a fault that is %s on the start tree fails %j', async (before, failures) => {
  expect(await failuresOf({ findings: [{ ...finding }] }, { before })).toEqual(failures)
})

test('the start tree excuses no broken criterion, not even an implied one', async () => {
  const seen = { findings: [{ ...finding, criterion: criterion.text }], criteria: [{ ...criterion, status: 'broken' }] }
  expect(await failuresOf(seen, { before: 'reproduced' })).toEqual(['qa > Undo works.'])
})

test('a repair cannot shake off a criterion by making its replay diverge', async () => {
  const played = { outcome: 'diverged', step: 1, reason: 'There is no button.' }
  const replayed = [{ name: criterion.text, criterion: criterion.text, replay, played }]
  const testedAs = (status) => failuresOf({ criteria: [{ ...criterion, status, replay }] }, { replayed })
  expect(await testedAs('unchecked')).toEqual(['qa > Undo works.'])
  expect(await testedAs('met')).toEqual([])
})

test('an app that cannot be entered fails, and running out of time is an error', async () => {
  expect(await failuresOf({ obstacles: [{ by: 'app', reason: 'It is down.' }] })).toEqual(['It is down.'])
  await expect(failuresOf({ obstacles: [{ by: 'limit', reason: 'Time ran out.' }] })).rejects.toThrow('Time ran out.')
})
