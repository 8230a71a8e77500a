import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { SharedBudget } from '../../../src/ask/examine/budget.js'

/** Ten steps that each tell their usage at the end. Gives how many were running as each began. */
async function spendOnTenSteps(budget, usage) {
  const atOnce = []
  let running = 0
  const step = async (count) => {
    if (budget.whySpent) return
    atOnce.push(++running)
    await nextTurn()
    count(usage)
    running--
  }
  await Promise.all(Array.from({ length: 10 }, () => budget.spend(step)))
  return atOnce
}

test('steps run side by side only as far as the budget has room for them all', async () => {
  const budget = new SharedBudget(4, undefined)
  expect(await spendOnTenSteps(budget, { cost: 1 })).toEqual([1, 1, 2, 3])
  expect(budget.whySpent).toContain('$4.00 is spent ($4.00)')
  expect(Math.max(...(await spendOnTenSteps(new SharedBudget(undefined, undefined), { cost: 1 })))).toBe(10)
})

test("tokens count at the plan's prices, and without those a budget cannot be kept", async () => {
  const priced = new SharedBudget(4, { input: 2, output: 0, cacheRead: 0, cacheWrite: 0 })
  expect(await spendOnTenSteps(priced, { input: 1e6, cost: 0.01 })).toHaveLength(2)
  expect(priced.usage).toEqual({ input: 2e6, cost: 4 })
  const unpriced = new SharedBudget(4, undefined)
  expect(await spendOnTenSteps(unpriced, { input: 1e6 })).toHaveLength(1)
  expect(unpriced.whySpent).toContain('tokens but no cost')
})
