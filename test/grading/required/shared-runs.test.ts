import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { failed, has, make, makeRepo, plan, statuses, withoutSandbox } from '../../support/repo.js'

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

test('a command that the step before has passed is tried again if the step brings files of its own', async () => {
  const step = (request) => [request, '-', 'No', '`sh check.sh`']
  const repo = makeRepo({
    'CHAIN.md': plan([step('Make a'), step('Tidy up'), step('Make b')]),
    '.tieoff/checks/1/check.sh': 'test -f a\n',
    '.tieoff/checks/3/check.sh': 'test -f a && test -f b\n',
  })
  const summary = await repo.run({ 1: make('a'), 2: make('c'), 3: make('b') })
  expect(statuses(summary)).toEqual(['verified', 'no-regressions', 'verified'])
})

test("with no sandbox, what the agent writes into the grader's checkout late in its round is undone", async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Mend a', '-', 'No', has('a')]]), a: 'wrong' }, withoutSandbox())
  const reachIn = `for a in ${repo.state}/projects/*/graders/*/*/tree/shop/a; do echo a > "$a" && touch "$LOG/reached"; done`
  const summary = await repo.run({ 1: `sleep 0.5; ${reachIn}; ${make('b')}` }, '--repairs', '0')
  expect(existsSync(join(repo.top, 'log/reached'))).toBe(true)
  expect(summary.isolation).toBe('tamper-evident')
  expect(statuses(summary)).toEqual(['failed'])
})
