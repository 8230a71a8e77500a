import { expect, onTestFinished, test, vi } from 'vitest'
import { checkRunners } from '../../../src/run/check-runners.js'
import { inProcess } from '../../support/library.js'
import { failed, makeRepo, plan, statuses } from '../../support/repo.js'

test('a runner from above names its cases, gets its saved files back, and can run on the base', async () => {
  const told = []
  const loadQa = vi.spyOn(checkRunners, 'qa').mockResolvedValue({
    name: () => 'files',
    async run(_check, { phase, base, savedFiles, execContext, withOtherTree }) {
      const listing = async (where) => (await where.exec(['ls'])).stdout.trim().split('\n')
      const before = phase === 'later' ? await withOtherTree(base, (_, other) => listing(other)) : []
      const names = await listing(execContext)
      told.push([phase, [...savedFiles.keys()].join(), before.join()].join(' ').trim())
      const cases = ['a', 'b', 'c'].map((name) => ({
        name: `files > ${name}`,
        failure: names.includes(name) ? undefined : 'is missing',
      }))
      return { cases, seal: { [phase]: 'text' } }
    },
  })
  onTestFinished(() => loadQa.mockRestore())
  const rows = [
    ['Add b and c', '-', 'No', 'qa: look'],
    ['Drop a', '1', 'No', '-', 'files > a'],
    ['Drop b', '2'],
  ]
  const repo = makeRepo({
    a: '',
    'CHAIN.md': plan(rows, 'repairs: 0\nservices: { app: { start: sleep 600, ready: exit 0 } }'),
  })
  const scripts = { 1: 'touch b c', 2: 'rm a', 3: 'rm b' }
  const run = await inProcess(repo, ({ step }, shell) => shell(scripts[step])).run()
  expect(statuses(run)).toEqual(['verified', 'no-regressions', 'failed'])
  expect(run.steps[0].proof).toEqual(['files > b', 'files > c'])
  expect(failed(run.steps[2])).toEqual(['1: files > b'])
  expect(told.slice(0, 5)).toEqual(['preview', 'before', 'own', 'later own a,b,c', 'later own,later b,c'])
})
