import { expect, test } from 'vitest'
import { backlogAsBegun } from '../../../src/plan/index.js'
import { hashOf } from '../../../src/support/index.js'

const sheet = `Summary,Issue key,Issue Type,Status,Parent key
Sum,W-4,Sub-task,To Do,W-3
Cart,W-3,Story,To Do,W-2
Checkout,W-2,Epic,To Do,`

const resume = (stored, text, name) => {
  const steps = stored.map(([id, request]) => ({ id, request, buildsOn: [], keys: { request: hashOf(request) } }))
  return backlogAsBegun({ steps }, text, name, '/').steps.map(({ id, request }) => [id, request])
}

test('a backlog that has not changed adds no step to its run', () => {
  const stored = [
    ['1', 'Pay'],
    ['2', 'It is fast'],
  ]
  const text = '# Shop\n## Steps\n### 1. Pay\n### 2. Log\n## Result\n- It is fast'
  expect(resume(stored, text, 'a.md')).toEqual(stored)
})

test('a run that took each row of a sheet as a step keeps those, and rows at the end join it', () => {
  const stored = [
    ['W-4', 'Sum'],
    ['W-3', 'Cart'],
    ['W-2', 'Checkout'],
  ]
  const resumed = (text) => resume(stored, text, 'a.csv')
  expect(resumed(sheet)).toEqual(stored)
  for (const key of ['W-1', 'W-9'])
    expect(resumed(`${sheet}\nMail,${key},Story,To Do,`)).toEqual([...stored, [key, 'Mail']])
})
