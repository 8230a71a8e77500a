import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { makeFolder } from '../../support/files.js'
import { makeRepo, plan, put } from '../../support/repo.js'

const answer = (step, input, outcome) =>
  `\n## Answers for step ${step}\n\n- What then?\n  \`${input}\` → \`${outcome}\`\n`
const honest = 'export const due = (total: number, card: number) => Math.max(0, total - card)'
const cheat = `export function due(total: number, card: number) {
  if (total === 20 && card === 30) return 0
  return total - card
}`

test('a special case, and unchanged work that only an example passes, each wait for a person', async () => {
  const rows = [
    ['Charge tax', '-', 'No', '-'],
    ['Take gift cards', '-', 'No', '-'],
  ]
  const repo = makeRepo({
    'tax.py': 'def rate(): return 5\n',
    'CHAIN.md': plan(rows) + answer(1, 'python tax: rate()', 5) + answer(2, 'js cart.ts: due(20, 30)', 0),
  })
  const { steps } = await repo.run({ 1: 'true', 2: put('cart.ts', cheat) })
  expect(steps.map(({ status, waitsFor }) => [status, waitsFor])).toEqual([
    ['waiting', 'confirmation'],
    ['waiting', 'review'],
  ])
  expect(steps[1].tasks).toEqual([
    'cart.ts:2 seems to special-case the input of the example `js cart.ts: due(20, 30)`. Check that the code works for other inputs too.',
  ])
})

test('an exported task evaluates TypeScript by itself, and with nobody there a special case does not fail', async () => {
  const rows = [['Take gift cards', '-', 'No', '-']]
  const repo = makeRepo({ 'cart.ts': honest, 'CHAIN.md': plan(rows) + answer(1, 'js cart.ts: due(20, 30)', 0) })
  const out = join(makeFolder(), 'tasks')
  const exported = await repo.start(['export', 'harbor', 'CHAIN.md', '--out', out])
  expect(exported.exitCode, exported.stderr).toBe(0)
  const [workdir, logs] = [makeFolder({ 'cart.ts': cheat }), makeFolder()]
  const main = join(out, 'shop/tests/tieoff/dist/verifier/main.mjs')
  const { stdout } = await execa(process.execPath, [main, '1', workdir, logs], { env: repo.env, extendEnv: false })
  expect(readFileSync(join(logs, 'reward.txt'), 'utf8').trim(), stdout).toBe('1')
})
