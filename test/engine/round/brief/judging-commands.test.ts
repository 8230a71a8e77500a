import { expect, test } from 'vitest'
import { listJudgingCommands } from '../../../../src/engine/round/brief/judging-commands.js'

const isSealed = (path) => path === 'api/test_hidden.py' || path.startsWith('.tieoff/checks')
const runner = { defaultCommand: 'pytest' }

test('the build, the suites in their folders and `always` are each listed once', () => {
  const suites = [
    { required: true, runner, dir: 'api' },
    { required: true, runner, dir: 'web/a', startedBy: { command: 'yarn test', dir: 'web' } },
    { required: true, runner, dir: 'web/b', startedBy: { command: 'yarn test', dir: 'web' } },
    { required: false, runner, dir: 'only-for-checks' },
  ]
  expect(listJudgingCommands({ build: 'make', always: ['ruff check', 'make'] }, suites, isSealed)).toEqual([
    '`make`',
    '`pytest` in `api`',
    '`yarn test` in `web`',
    '`ruff check`',
  ])
})

test('a command that names a sealed path is left out', () => {
  const always = ['sh ./.tieoff/checks/a.sh', 'sh "$PWD/.tieoff/checks/a.sh"', 'cd api && pytest test_hidden.py::a']
  const suites = [{ required: true, startedBy: { command: 'pytest test_hidden.py', dir: 'api' } }]
  expect(listJudgingCommands({ always }, suites, isSealed)).toEqual([])
})
