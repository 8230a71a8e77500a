import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'
import { add, has, make, makeRepo, nodeProject, nodeTests, plan, statuses, withoutSandbox } from '../support/repo.js'

const simple = { 'CHAIN.md': plan([['Make a', '-', 'No', has('a')]]) }

test.for([
  ['as the machine is', () => ({})],
  ['with no sandbox', withoutSandbox],
])(
  'the demo catches a false "done" and a regression, needs no repository, and says that it is scripted (%s)',
  async ([, variables]) => {
    const outside = makeFolder()
    const { exitCode, stdout, stderr } = await makeRepo(simple, { ...variables(), TMPDIR: outside }).start(['demo'], {
      cwd: outside,
    })
    expect(exitCode).toBe(0)
    expect(stderr).toMatch(
      /a script, not a model[\s\S]*Not done[\s\S]*never overdraws[\s\S]*Not done[\s\S]*remembers what was spent \(step 1\)/,
    )
    expect(stdout).toMatch(/verified: repaired a miss[\s\S]*verified: repaired a regression in step 1/)
    expect(stderr).toMatch(/examiner is a script[\s\S]*Does the discount come off[\s\S]*now checks: .* → 60\n/)
    expect(stderr).toMatch(/The shop takes --discount[\s\S]*Not done[\s\S]*\b63\b/)
    expect(stdout).toMatch(/node shop.js 19.99[\s\S]*19.99[\s\S]*\b20\b/)
    expect(stdout).toMatch(/ run (\S+), seal[\s\S]*\n {2}tieoff review \1\s*$/)
  },
)

test('a faulty plan gets every error at once, with its line, and exit 2', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan(
      [
        ['a', '2', 'Yes'],
        ['b', '1', 'No', 'test/absent.test.js'],
      ],
      'stup: npm ci',
    ),
  })
  for (const args of [['validate', '--static'], ['validate'], ['run', '--agent-cmd', 'true']]) {
    const { exitCode, all } = await repo.start(args, { all: true })
    expect(exitCode).toBe(2)
    expect(all).toMatch(/CHAIN.md:2: error: .*setup[\s\S]*CHAIN.md:8: error[\s\S]*CHAIN.md:9: error: .*absent/)
    expect(all).not.toMatch(/^\s+at /m)
  }
})

test('validate says what is sealed, what is red, what passes already and where it will wait; --static runs nothing', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'test/red.test.js': nodeTests({ 'never was': ['1', 2] }),
    'test/easy.test.js': nodeTests({ easy: ['1', 1] }),
  })
  repo.write({
    'CHAIN.md': plan(
      [
        ['a', '-', 'No', 'test/easy.test.js'],
        ['b', '', 'No', has('b')],
        ['c', '', 'No', 'Look at it'],
      ],
      `setup: touch ${repo.top}/log/ran`,
    ),
  })
  const parsed = await repo.tieoff('validate', '--static')
  expect(parsed).toMatchObject({
    exitCode: 0,
    problems: [],
    steps: [
      { id: '1', request: 'a', buildsOn: [], foundation: false, checks: [{ kind: 'tests' }] },
      { buildsOn: ['1'] },
      {},
    ],
  })
  expect(existsSync(join(repo.top, 'log/ran'))).toBe(false)
  const { exitCode, stdout } = await repo.start(['validate'])
  expect(exitCode).toBe(0)
  expect(stdout).toMatch(
    /Sealed: CHAIN.md, test\/easy.test.js[\s\S]*Already red.*never was[\s\S]*Step 1: test\/easy.test.js already passes[\s\S]*Step 3: will wait for a person: Look at it/,
  )
})

test('verify grades the working tree once, with the earlier steps and the frozen suite', async () => {
  const rows = [
    ['Add two', '-', 'No', 'test/two.test.js'],
    ['Make b', '1', 'No', has('b')],
  ]
  const repo = makeRepo({
    ...nodeProject,
    'test/two.test.js': nodeTests({ two: ['lib.two', 2] }),
    'CHAIN.md': plan(rows),
  })
  repo.write({ b: 'b\n', 'lib.js': 'exports.one = 0' })
  expect(await repo.tieoff('verify', '2')).toMatchObject({
    exitCode: 1,
    status: 'failed',
    failures: [{ test: 'test/two.test.js > two', step: '1' }, { step: 'suite' }],
  })
  repo.write({ 'lib.js': 'exports.one = 0; exports.two = 2', 'test/old.test.js': '' })
  expect(await repo.tieoff('verify', '2')).toMatchObject({ exitCode: 3, status: 'waiting' })
  repo.write({ ...nodeProject, 'lib.js': 'exports.one = 1; exports.two = 2' })
  const { exitCode, stderr: _, ...printed } = await repo.tieoff('verify', '#2')
  expect(exitCode).toBe(0)
  expect(printed).toMatchObject({ status: 'verified', failures: [] })
  const library = new URL('../../dist/index.js', import.meta.url)
  const returned = await repo.node(`console.log(JSON.stringify(await (await import('${library}')).verify('2')))`)
  expect(JSON.parse(returned.stdout)).toEqual(printed)
  expect(repo.git('branch', '--list', 'tieoff/*')).toBe('')
})

test('the summary of twenty steps fits a screen, keeps what the agent printed as text, and names the next command', async () => {
  const rows = Array.from({ length: 20 }, (_, index) => [`Make f${index}`, '', 'No', has(`f${index}`)])
  const repo = makeRepo({ 'CHAIN.md': plan(rows) })
  const agent = repo.agent({
    1: `${make('f0')}; printf '\\033[31m\\033]0;title\\007red %0500d' 0; exit`,
    2: 'echo no > f1',
  })
  const { stdout } = await repo.start(['run', '--agent-cmd', agent])
  expect(stdout.split('\n').length).toBeLessThanOrEqual(24)
  expect(stdout).not.toContain('\u001b')
  expect(stdout).toMatch(
    /✔ 1 +red 0+… +verified\n✘ 2 +Done\. +failed after 1 repair.*\n- 3–20 +blocked by step 2[\s\S]*tieoff open 2/,
  )
})

test('a baseline that was never recorded is refused, not passed', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Tidy', '-', 'No', 'baseline: totals']]) })
  expect(await repo.run({ 1: add('') })).toMatchObject({
    exitCode: 2,
    problems: [
      { line: 5, severity: 'warning', message: expect.stringContaining('tieoff record totals') },
      { line: 5, severity: 'error' },
    ],
  })
  expect((await repo.tieoff('validate', '--static')).exitCode).toBe(0)
})

test('a plan in a subfolder runs from there, with paths from the top', async () => {
  const repo = makeRepo({ 'plans/CHAIN.md': simple['CHAIN.md'] })
  const { stdout } = await repo.start(
    ['run', '--json', '--agent-cmd', repo.agent({ 1: `ls plans > $LOG/seen; ${make('a')}` })],
    { cwd: join(repo.root, 'plans') },
  )
  expect(statuses(JSON.parse(stdout))).toEqual(['verified'])
  expect(repo.logged('seen')).toBe('')
})

test.for([
  [['status'], 'There is no run'],
  [['resume', 'unheard-of'], 'There is no run unheard-of'],
  [['validate', 'absent.md'], 'There is no plan'],
  [['results', 'absent.xml'], 'does not exist'],
  [['reject', '1'], '--reason'],
  [['run', '--agent', 'nobody'], 'There is no agent'],
])('%j is bad usage', async ([args, message]) => {
  expect(await makeRepo(simple).tieoff(...args)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  })
})

test('outside a repository, and with the state folder inside one, it says what to do', async () => {
  const repo = makeRepo(simple)
  expect(await repo.start(['run'], { cwd: repo.home })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('git init'),
  })
  const env = { ...repo.env, TIEOFF_HOME: join(repo.root, 'state') }
  expect(await repo.start(['run', '--agent-cmd', 'true'], { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('TIEOFF_HOME'),
  })
})
