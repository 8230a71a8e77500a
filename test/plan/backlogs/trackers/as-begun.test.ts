import { expect, test } from 'vitest'
import { backlogAsBegun } from '../../../../src/plan/index.js'
import { hashOf } from '../../../../src/support/index.js'

const sheet = `Summary,Issue key,Issue Type,Status,Parent key
Sum,W-4,Sub-task,To Do,W-3
Cart,W-3,Story,To Do,W-2
Checkout,W-2,Epic,To Do,`

test('a run that took each row of a sheet as a step keeps those, and rows at the end join it', () => {
  const stored = [
    ['W-4', 'Sum'],
    ['W-3', 'Cart'],
    ['W-2', 'Checkout'],
  ]
  const steps = stored.map(([id, request]) => ({ id, request, buildsOn: [], keys: { request: hashOf(request) } }))
  const resumed = (text) => backlogAsBegun({ steps }, text, 'a.csv', '/').steps.map(({ id, request }) => [id, request])
  expect(resumed(sheet)).toEqual(stored)
  for (const key of ['W-1', 'W-9'])
    expect(resumed(`${sheet}\nMail,${key},Story,To Do,`)).toEqual([...stored, [key, 'Mail']])
})
