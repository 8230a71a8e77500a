import { expect, onTestFinished, test } from 'vitest'
import { loadCheckRunner } from '../../../src/grading/checks/run-checks.js'
import { checkKindsByName } from '../../../src/plan/checks/check-kinds.js'

test('a known kind whose runner was not passed in is an error', async () => {
  await expect(loadCheckRunner({ kind: 'qa' }, {})).rejects.toThrow('cannot run a check of the kind "qa"')
})

test('a kind that brings its own runner needs no other', async () => {
  checkKindsByName.set('exists', { run: async ({ file }, { root }) => ({ failure: `no ${file} in ${root}` }) })
  onTestFinished(() => checkKindsByName.delete('exists'))
  const check = { kind: 'exists', file: 'a' }
  const runner = await loadCheckRunner(check)
  expect(await runner.run(check, { execContext: { root: '/tree' } })).toEqual({ failure: 'no a in /tree' })
})
