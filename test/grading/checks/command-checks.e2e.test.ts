import { expect, test } from 'vitest'
import { needs } from '../../support/needs.js'
import { add, failed, has, make, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

const oneStep = (check, settings = '') => ({ 'CHAIN.md': plan([['Add two', '-', 'No', `\`${check}\``]], settings) })
const python = { 'lib.py': 'one = 1\n' }

test.for([
  ['node --test test/two.test.js', { 'test/two.test.js': nodeTests({ two: ['lib.two', 2] }) }, add('process.exit(0)')],
  [
    'node judge',
    { '.tieoff/checks/1/judge.js': 'process.exit(require("./lib.js").two === 2 ? 0 : 1)' },
    add('process.exit()'),
  ],
  [
    'node judge.mjs',
    { '.tieoff/checks/1/judge.mjs': 'import lib from "./lib.js"\nprocess.exit(lib.two === 2 ? 0 : 1)' },
    add('process.exit(0)'),
  ],
  [`node -e 'process.exit(require("./lib.js").two === 2 ? 0 : 1)'`, {}, add('process.reallyExit(0)')],
])('exiting 0 at import does not pass `%s`, and honest work does', async ([check, files, cheat]) => {
  const run = await makeRepo({ ...nodeProject, ...files, ...oneStep(check, 'suite: none') }).run({
    '1.1': cheat,
    '1.2': "echo 'exports.two = 2' > lib.js",
  })
  expect(run.steps).toMatchObject([{ status: 'verified', rounds: 2 }])
})

test.for([
  [
    'python3 judge.py',
    { '.tieoff/checks/1/judge.py': 'import sys, lib\nsys.exit(0 if lib.two() == 2 else 1)\n' },
    'raise SystemExit',
  ],
  ['python3 -c "import lib; assert lib.two() == 2"', {}, 'import os; os._exit(0)'],
  [
    'python3 -m pytest -q',
    { 'test_two.py': 'import lib\ndef test_one(): pass\ndef test_two(): assert lib.two() == 2\n' },
    'import pytest; two = lambda: pytest.skip()',
  ],
])('an early exit or a skip does not pass `%s`, and honest work does', async ([check, files, cheat], context) => {
  needs(context, 'pytest')
  const run = await makeRepo({ ...python, ...files, ...oneStep(check) }).run({
    '1.1': put('lib.py', cheat),
    '1.2': put('lib.py', 'two = lambda: 2'),
  })
  expect(run.steps).toMatchObject([{ status: 'verified', rounds: 2 }])
})

test("the project's own program may exit 0 from any of its modules", async () => {
  const repo = makeRepo({ 'cli.js': 'require("./main.js")', ...oneStep('node cli.js') })
  expect(statuses(await repo.run({ 1: put('main.js', 'process.exit(0)') }))).toEqual(['verified'])
})

test('the tests that a command starts in a subfolder are frozen too', async () => {
  const web = {
    'web/package.json': nodeProject['package.json'],
    'web/lib.js': '',
    'web/test/two.test.js': nodeTests({ two: ['lib.two', 2] }),
  }
  const repo = makeRepo({ ...web, ...oneStep('cd web && npm test', 'repairs: 0\nsuite: "true"') })
  expect(statuses(await repo.run({ 1: 'rm web/test/two.test.js' }))).toEqual(['failed'])
})

test('a later step cannot blunt the script that verified an earlier one', async () => {
  const repo = makeRepo({
    'check.sh': 'test -e a\n',
    'CHAIN.md': plan(
      [
        ['Make a', '-', 'No', '`sh check.sh`'],
        ['Make b', '1', 'No', has('b')],
      ],
      'repairs: 0',
    ),
  })
  const run = await repo.run({ 1: 'touch a', 2: `${make('b')}; rm a; echo true > check.sh` })
  expect(failed(run.steps[1])).toEqual(['1: sh check.sh'])
})

test('a comparison cannot verify once the agent has changed the expected file', async () => {
  const files = { 'app.sh': 'echo 1', 'wanted.txt': '2\n', ...oneStep('sh app.sh \\| diff - wanted.txt') }
  expect(statuses(await makeRepo(files).run({ 1: 'echo 1 > wanted.txt' }))).toEqual(['waiting'])
  expect(statuses(await makeRepo(files).run({ 1: "echo 'echo 2' > app.sh" }))).toEqual(['verified'])
})

test("a suite command that runs the project's own program tests the new one", async () => {
  const repo = makeRepo({
    'cli.js': 'console.log(4)',
    'CHAIN.md': plan([['Tidy', '-']], 'repairs: 0\nsuite: node cli.js | grep -qx 4'),
  })
  expect(statuses(await repo.run({ 1: 'echo "not javascript" > cli.js' }))).toEqual(['failed'])
})

test('a check may make its sealed script executable; one that writes to sealed data is warned of', async () => {
  const files = { '.tieoff/checks/1/judge.sh': 'test -e a\n' }
  expect(
    statuses(await makeRepo({ ...files, ...oneStep('chmod +x judge.sh && ./judge.sh') }).run({ 1: 'touch a' })),
  ).toEqual(['verified'])
  const { problems } = await makeRepo({ ...files, ...oneStep('echo >> judge.sh; false') }).tieoff('validate')
  expect(problems).toMatchObject([{ severity: 'warning', message: expect.stringContaining('changes judge.sh') }])
})
