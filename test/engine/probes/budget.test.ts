import { expect, test } from 'vitest'
import { totalSpending, whyExaminerIsOverBudget, whyOverBudget } from '../../../src/engine/budget.js'
import { fold } from '../../../src/engine/fold.js'
import { launched } from '../../measures/journals.js'

function afterUsing(agent, examiner, prices = undefined) {
  const launch = launched(1)
  return fold([
    { type: 'started' },
    { ...launch, limits: { ...launch.limits, budget: 5, prices } },
    { type: 'used', step: '1', round: 1, usage: agent },
    { type: 'examiner-used', step: '1', usage: examiner },
  ])
}

test('the agent and the examiner share one budget', () => {
  const state = afterUsing({ cost: 3 }, { cost: 2 })
  expect(totalSpending(state)).toEqual({ usage: { cost: 5 }, isPartial: false })
  expect(whyOverBudget(state)).toContain('The budget of $5.00 is spent')
  expect(whyExaminerIsOverBudget(state)).toContain('the budget of $5.00 is spent')
  expect(whyExaminerIsOverBudget(afterUsing({ cost: 3 }, { cost: 1 }))).toBeUndefined()
})

test('an examiner with no known cost is not called again, and does not halt the agent', () => {
  const state = afterUsing({}, { input: 100 })
  expect(whyOverBudget(state)).toBeUndefined()
  expect(whyExaminerIsOverBudget(state)).toContain('tokens but no cost')
  expect(totalSpending(afterUsing({ cost: 1 }, { input: 100 })).isPartial).toBe(true)
})

test("an examiner's cost does not hide that the agent's is unknown", () => {
  expect(whyOverBudget(afterUsing({ input: 100 }, { cost: 1 }))).toContain('tokens but no cost')
})

test("the plan's prices apply to the examiner only where it reports no cost", () => {
  const prices = { input: 1, output: 1, cacheRead: 1, cacheWrite: 1 }
  expect(totalSpending(afterUsing({}, { input: 1e6, cost: 3 }, prices)).usage.cost).toBe(3)
  expect(totalSpending(afterUsing({}, { input: 1e6 }, prices)).usage.cost).toBe(1)
})
