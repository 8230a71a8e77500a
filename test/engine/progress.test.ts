import { expect, test } from 'vitest'
import { fold } from '../../src/engine/fold.js'
import { attemptLeftProgress } from '../../src/engine/progress.js'
import { script } from '../report/journals.js'
import { inProcess } from '../support/library.js'
import { has, make, makeRepo, plan } from '../support/repo.js'

const throughJson = (value) => JSON.parse(JSON.stringify(value))

test('all that a run reports survives JSON', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]]) })
  const reported = []
  const engine = inProcess(repo, (_, shell) => shell(make('a')))
  await engine.run({}, { onProgress: (progress) => reported.push(progress) })
  expect(new Set(reported.map(({ type }) => type))).toEqual(new Set(['opened', 'preflight', 'doing', 'recorded']))
  expect(throughJson(reported)).toEqual(reported)
  const kept = reported.find(({ event }) => event?.type === 'kept')
  expect(kept.step).toMatchObject({ position: 1, total: 1, title: 'Make a', status: 'verified' })
})

test('an attempt that a benchmark leaves is reported by its steps’ statuses, and survives JSON', () => {
  const { events } = script([{}, {}]).pass('1').add({ type: 'halted', step: '2', message: 'No disk' })
  const left = attemptLeftProgress({ id: 'a' }, fold(events))
  expect(left).toMatchObject({ isFinished: false, error: 'No disk', statuses: ['verified', 'error'] })
  expect(throughJson(left)).toEqual(left)
})
