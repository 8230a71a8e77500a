import { expect, test } from 'vitest'
import { needs } from '../../support/needs.js'
import { add, failed, has, make, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

/** A repository whose setup logs each run of the grader's, and then does `command`. */
function withSetup(files, rows, command, more = '') {
  const repo = makeRepo({ '.gitignore': 'node_modules\nout\n', ...files })
  const log = `case $PWD in */workspace/*) ;; *) ls >> ${repo.top}/log/listed; echo run >> ${repo.top}/log/setups;; esac`
  repo.write({ 'CHAIN.md': plan(rows, `setup: ${JSON.stringify(`${log}; ${command}`)}\n${more}`) })
  return { ...repo, setups: () => repo.logged('setups').split('\n').length - 1 }
}

const install = 'mkdir node_modules && cp requirements.txt node_modules/installed'

test('setup runs with no sealed file present, and again only when a manifest changes', async () => {
  const rows = [
    ['a', '-', 'No', has('a')],
    ['b', '1', 'No', has('b')],
    ['Upgrade', '2', 'No', '`cat node_modules/installed` → `v2`'],
  ]
  const repo = withSetup({ 'requirements.txt': 'v1', '.tieoff/checks/1/sealed-data': 'x' }, rows, install)
  const run = await repo.run({
    1: `cp node_modules/installed $LOG/agent; ${make('a')}`,
    2: make('b'),
    3: 'echo v2 > requirements.txt',
  })
  expect(statuses(run)).toEqual(['verified', 'verified', 'verified'])
  expect(repo.setups()).toBe(2)
  expect(repo.logged('agent')).toBe('v1')
  expect(repo.logged('listed')).not.toMatch(/sealed-data|CHAIN/)
})

test("the agent's own dependencies are never trusted", async () => {
  const repo = withSetup(
    { 'requirements.txt': 'v1' },
    [['Upgrade', '-', 'No', '`cat node_modules/installed` → `v2`']],
    install,
  )
  expect(statuses(await repo.run({ 1: 'echo v2 > node_modules/installed; : > .gitignore' }))).toEqual(['failed'])
})

test("what the agent's manifest puts in a cache goes with it, and the start tree's downloads stay", async (context) => {
  needs(context, 'bubblewrap')
  const check = '`test ! -e stop && cat ~/.cache/start ~/.cache/added \\| xargs` → `start second`'
  const repo = makeRepo({
    Gemfile: 'echo start > ~/.cache/start',
    'CHAIN.md': plan([['Add', '-', 'No', check]], 'setup: sh Gemfile\nrepairs: 2'),
  })
  const run = await repo.run({
    '1.1': 'touch stop; echo "echo second > ~/.cache/added" > Gemfile',
    '1.2': 'rm stop; touch a; echo "echo start > ~/.cache/start" > Gemfile',
    '1.3': 'echo "echo second >> ~/.cache/added" > Gemfile',
  })
  expect(run.steps[0].history.map((round) => failed(round).length)).toEqual([1, 1, 0])
})

test('what a check writes into the dependencies is thrown away', async () => {
  const check = '`cat a node_modules/* && echo x \\| tee node_modules/new >> node_modules/installed` → `v1`'
  const repo = withSetup(
    { 'requirements.txt': 'v1' },
    [
      ['a', '-', 'No', check],
      ['b', '1', 'No', has('b')],
    ],
    install,
  )
  expect(statuses(await repo.run({ 1: 'touch a', 2: make('b') }))).toEqual(['verified', 'verified'])
})

test('a project that setup copies is graded on its new code', async () => {
  const files = {
    ...nodeProject,
    'test/old.test.js': nodeTests({ 'one is 1': ['lib.one', 1] }, 'shop'),
    'test/two.test.js': nodeTests({ 'two is 2': ['lib.two', 2] }, 'shop'),
  }
  const repo = withSetup(
    files,
    [
      ['Add two', '-', 'No', 'test/two.test.js'],
      ['Break one', '1'],
    ],
    'mkdir node_modules && cp lib.js node_modules/shop.js',
    'repairs: 0',
  )
  const run = await repo.run({ 1: add('exports.two = 2'), 2: add('exports.one = 0') })
  expect(run.steps[0].status).toBe('verified')
  expect(failed(run.steps[1])).toEqual(['suite: test/old.test.js > one is 1'])
})

test("a project that needs a build is graded on its new code, and a broken build is the agent's failure", async () => {
  const repo = makeRepo({
    '.gitignore': 'out\n',
    source: 'old',
    'CHAIN.md': plan(
      [['Renew', '-', 'No', '`cat out/built` → `new`']],
      'build: mkdir out && cp source out/built\nrepairs: 2',
    ),
  })
  const run = await repo.run({
    '1.1': 'mkdir out; echo new > out/built',
    '1.2': 'rm source',
    '1.3': 'echo new > source',
  })
  expect(run.steps[0].history.map(failed)).toEqual([
    ['1: cat out/built'],
    ['suite: build: mkdir out && cp source out/built'],
    [],
  ])
  expect(statuses(run)).toEqual(['verified'])
})

test('an install script that the agent adds cannot pass a check unless a person approves it', async () => {
  const repo = makeRepo({
    'package.json': '{ "name": "shop" }',
    'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], 'setup: npm run postinstall --if-present\nrepairs: 0'),
  })
  expect(
    statuses(
      await repo.run({ 1: put('package.json', `{ "name": "shop", "scripts": { "postinstall": "${make('a')}" } }`) }),
    ),
  ).toEqual(['waiting'])
})

test("with no setup, the checkout's own node_modules is copied", async () => {
  const repo = makeRepo({
    '.gitignore': 'node_modules/\n',
    'CHAIN.md': plan([['Make a', '-', 'No', '`cat a node_modules/x/y` → `lent`']]),
  })
  repo.write({ 'node_modules/x/y': 'lent' })
  expect(statuses(await repo.run({ 1: 'touch a; echo mine > node_modules/x/y' }))).toEqual(['verified'])
  expect(repo.read('node_modules/x/y')).toBe('lent')
})

test.for([
  ['a setup that fails on the start tree', 'setup: echo no luck; exit 7', has('a'), 'no luck'],
  ['a build that fails on the start tree', 'build: exit 7', has('a'), 'exited with 7'],
  ['a missing runner', 'suite: mocha\nenv: { PATH: /usr/bin:/bin }', has('a'), 'ocha'],
  ['a missing program', '', '`no-such-program a`', 'no-such-program'],
])('%s is an error, and the agent is never called', async ([, settings, check, cause]) => {
  const repo = makeRepo({ ...nodeProject, 'CHAIN.md': plan([['Make a', '-', 'No', check]], settings) })
  expect(await repo.run({})).toMatchObject({
    exitCode: 4,
    outcome: 'error',
    error: expect.stringContaining(cause),
    steps: [{ status: 'error' }],
  })
  expect(repo.calls()).toEqual([])
})

test("a manifest that breaks setup is the agent's failure; a registry outage is an error, and only the grading is repeated", async () => {
  const repo = makeRepo({ 'requirements.txt': 'good' })
  const setup = `if grep -q new requirements.txt && test ! -e ${repo.top}/log/online; then echo ECONNREFUSED; exit 1; fi; grep -q good requirements.txt`
  repo.write({ 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]], `setup: ${setup}`) })
  const run = await repo.run({
    '1.1': `${make('a')}; echo bad > requirements.txt`,
    '1.2': 'echo good new > requirements.txt',
  })
  expect(run).toMatchObject({ exitCode: 4, steps: [{ status: 'error', rounds: 2 }] })
  expect(repo.logged('1.2')).toContain('- setup')
  repo.write({ '../log/online': '' })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified'])
  expect(repo.calls()).toEqual(['1.1', '1.2'])
})

test("a test whose title holds the checkout's path keeps its id when the dependencies change", async () => {
  const files = {
    ...nodeProject,
    'requirements.txt': 'v1',
    'test/old.test.js': "require('node:test').test(__dirname, () => {})",
  }
  const run = await withSetup(files, [['Upgrade', '-']], install).run({ 1: 'echo v2 > requirements.txt' })
  expect(run.steps).toMatchObject([{ status: 'no-regressions', rounds: 1, flaky: [] }])
})
