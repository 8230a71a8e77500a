import { expect, test } from 'vitest'
import { failed, make, makeRepo, plan, statuses } from '../support/repo.js'

test('steps that share a command are each judged by it, and by what they expect of it', async () => {
  const steps = [
    ['Make a', '-', 'No', '`cat a`'],
    ['Keep a', '-', 'No', '`cat a`'],
    ['Spell a', '-', 'No', '`cat a` → `b`'],
    ['Lose a', '-', 'No', '`true`'],
  ]
  const repo = makeRepo({ 'CHAIN.md': plan(steps) })
  const summary = await repo.run({ 1: make('a'), 2: make('b'), 3: make('c'), 4: 'rm a' }, '--repairs', '0')
  expect(statuses(summary)).toEqual(['verified', 'no-regressions', 'failed', 'failed'])
  expect(summary.steps.map(failed)).toEqual([[], [], ['3: cat a'], ['1: cat a', '2: cat a']])
})
