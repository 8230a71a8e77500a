import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { agentCli } from '../support/agent-cli.js'
import { chainFiles, makeBench, requestsByArm } from '../support/bench.js'
import { writeFiles } from '../support/files.js'
import { needs } from '../support/needs.js'
import { until } from '../support/processes.js'
import { add, has, make, nodeProject, nodeTests, plan } from '../support/repo.js'

const slow = { timeout: 600_000 }
const everyArm = ['alone', 'signal:2', 'named', 'gated', 'reference', 'continuous']
const arms = (...names) => names.flatMap((name) => ['--arm', name])
const each = (value) => Object.fromEntries(everyArm.map((arm) => [arm, value]))
const roundsOf = (events) =>
  events.filter(({ type }) => type === 'round-ended').map(({ step, round }) => `${step}.${round}`)

test('oracle passes everything and nop nothing, in every arm, and no snapshot is graded twice', slow, async () => {
  const repo = makeBench(chainFiles('set/letters', ['a', 'b']))
  const result = await repo.bench(
    'set',
    '--agent',
    'oracle',
    '--agent',
    'nop',
    '--model',
    'large',
    ...arms(...everyArm),
  )
  expect(result.exitCode, result.stderr).toBe(0)
  expect(requestsByArm(result, 'oracle')).toEqual(each(1))
  expect(requestsByArm(result, 'nop')).toEqual(each(0))
  for (const group of result.groups)
    expect(group).toMatchObject({ model: null, scripted: true, attempts: 1, errors: 0 })

  const gradings = everyArm.flatMap((arm) =>
    repo.journal({ agent: 'oracle', arm }).own.filter(({ type }) => type === 'graded'),
  )
  expect(
    gradings
      .filter(({ cached }) => !cached)
      .map(({ step }) => step)
      .sort(),
  ).toEqual(['1', '2'])
  expect(roundsOf(repo.journal({ agent: 'oracle', arm: 'named' }).own)).toEqual([])
  expect(roundsOf(repo.journal({ agent: 'nop', arm: 'signal:2' }).own)).toEqual(['1.2', '1.3', '2.1', '2.2', '2.3'])
  expect(readdirSync(repo.out).sort()).toEqual(['attempts', 'benchmark.json', 'steps.csv', 'steps.jsonl', 'store'])
  expect(readdirSync(join(repo.state, 'benchmarks', repo.manifest().id, 'desks'))).toEqual([])
})

test(
  'paired arms fork at the first failure with the agent’s home, also when they are added later',
  slow,
  async (context) => {
    needs(context, 'bubblewrap')
    const repo = makeBench({
      ...chainFiles('letters', ['a', 'b', 'c']),
      'letters/start/.gitignore': '*.tmp\n',
      'bench.yaml': 'chains: letters\narms:\n  - name: brief\n    instruction: Write no tests.\n',
    })
    const recall = 'echo "$TURN:" $(cat ~/note /tmp/note ~/.cache/note own.tmp 2>/dev/null) >> $LOG/seen'
    const note = 'for place in ~/note /tmp/note ~/.cache/note own.tmp; do echo $TURN >> $place; done'
    const turn = (work) => `${recall}; ${note}; ${work}`
    const agent = repo.agent({ 1: turn(make('a')), 2.1: turn(':'), 2.2: turn(make('b')), 3: turn(make('c')) })
    const bench = (...more) => repo.bench('--agent-cmd', agent, '--jobs', '1', ...more)

    const first = await bench('letters', ...arms('alone', 'signal'))
    expect(requestsByArm(first), first.stderr).toEqual({ alone: 2 / 3, signal: 1 })
    expect(repo.logged('seen').trim().split('\n')).toEqual([
      '1.1:',
      '2.1: 1.1',
      '3.1: 1.1 2.1',
      // The fork has the home of its step, and the workspace as it was then: nothing of what `alone` did next.
      '2.2: 2.1 2.1 2.1 1.1 2.1',
      '3.1: 1.1 2.1 2.2',
    ])
    expect(repo.logged('2.2')).toMatch(/^Make b\n.*Verification failed\. /s)
    expect(repo.logged('2.2')).not.toContain('cat b')
    expect(first.spent.rounds).toBe(5)

    const estimate = await bench('letters', ...arms('alone', 'named'), '--dry-run', '--round-cost', '2')
    expect(estimate.estimate).toMatchObject({
      attempts: { planned: 2, left: 1 },
      rounds: { least: 1, most: 3 },
      cost: { most: 6 },
    })
    expect(repo.manifest().attempts).toHaveLength(2)
    const second = await bench('letters', '--arm', 'named')
    expect(requestsByArm(second)).toEqual({ alone: 2 / 3, signal: 1, named: 1 })
    expect(repo.calls().slice(5)).toEqual(['2.2', '3.1'])
    expect(repo.logged('seen')).toContain('2.2: 2.1 2.1\n')
    expect(repo.logged('2.2')).toContain('cat b')

    // On another machine, with neither the state folder nor the old paths.
    rmSync(repo.state, { recursive: true })
    const moved = join(repo.top, 'elsewhere')
    renameSync(repo.out, moved)
    const third = await bench('bench.yaml', '--out', moved, ...arms('gated', 'brief'))
    expect(requestsByArm(third), third.stderr).toMatchObject({ gated: 1, brief: 2 / 3 })
    expect(repo.calls().slice(7)).toEqual(['2.2', '3.1', '1.1', '2.1', '3.1'])
    expect(repo.logged('1.1')).toBe('Make a\n\nWrite no tests.\n')

    writeFiles(repo.top, {
      'letters/CHAIN.md': chainFiles('letters', ['a', 'b'], 'always: ["true"]')['letters/CHAIN.md'],
    })
    expect(await bench('letters', '--out', moved)).toMatchObject({
      exitCode: 2,
      error: expect.stringContaining('has changed since'),
    })
  },
)

test('an agent that breaks the setup fails its steps until it mends it, and that is no error', slow, async () => {
  const repo = makeBench(chainFiles('letters', ['a', 'b', 'c'], 'setup: test ! -e package.json'))
  const agent = repo.agent({
    1: `${make('a')}; echo {} > package.json`,
    2: make('b'),
    3: `${make('c')}; rm package.json`,
  })
  const result = await repo.bench('letters', '--agent-cmd', agent)
  expect(result, result.stderr).toMatchObject({
    exitCode: 0,
    groups: [{ errors: 0, completion: { value: 1 }, clean: { value: 0 } }],
  })
  const failures = repo
    .journal({})
    .having('graded')
    .map(({ verdict }) => verdict.failures.map(({ test }) => test))
  expect(failures).toEqual([['setup'], ['setup'], []])
})

test('a kill, a Ctrl-C and an error in mid-chain lose nothing and repeat nothing', slow, async (context) => {
  needs(context, 'bubblewrap')
  const repo = makeBench(chainFiles('letters', ['a', 'b', 'c']))
  const hang = (name) => `[ -e $LOG/${name} ] || { echo junk > junk; echo . > $LOG/${name}; sleep 300; }`
  const agent = repo.agent({
    1: `[ -e $LOG/installed ] || exit 127; ${make('a')}`,
    2.1: 'echo tried > ~/note',
    2.2: `${hang('killed')}; [ -e ~/note ] && [ ! -e junk ] && ${make('b')}`,
    3: `${hang('stopped')}; ${make('c')}`,
  })
  const args = ['letters', '--agent-cmd', agent, ...arms('alone', 'named')]
  const broken = await repo.bench(...args)
  expect(broken).toMatchObject({ exitCode: 4, groups: [{ errors: 1 }, { errors: 1 }] })
  writeFiles(repo.top, { 'log/installed': '' })

  for (const [name, signal] of [
    ['stopped', 'SIGINT'],
    ['killed', 'SIGKILL'],
  ] as const) {
    const running = repo.startBench(args)
    await until(() => repo.logged(name))
    if (signal === 'SIGINT')
      expect(await repo.bench(...args)).toMatchObject({ exitCode: 4, error: expect.stringContaining('Another tieoff') })
    running.kill(signal)
    const { exitCode, stdout } = await running
    if (signal === 'SIGINT')
      expect({ exitCode, group: JSON.parse(stdout).groups[0] }).toMatchObject({
        exitCode: 4,
        group: { errors: 0, unfinished: 1 },
      })
  }
  const result = await repo.bench(...args)
  expect(result, result.stderr).toMatchObject({ exitCode: 0, groups: [{ errors: 0 }, { errors: 0 }] })
  expect(requestsByArm(result)).toEqual({ alone: 2 / 3, named: 1 })
  expect(repo.calls()).toEqual(['1.1', '1.1', '2.1', '3.1', '3.1', '2.2', '2.2', '3.1'])
  expect(roundsOf(repo.journal({ arm: 'named' }).events)).toEqual(['1.1', '2.1', '2.2', '3.1'])
})

test('a plan in a repository is a chain, and a time-out or a flaky test is graded anew each time', slow, async () => {
  // Once the work is in, it fails every other time. The runners' cache is the one place that outlasts a check.
  const unsteady = `const fs = require('node:fs'), mark = process.env.GOCACHE + '.mark'
require('node:test').test('steady', () => {
  if (fs.existsSync(mark) || !require('../lib.js').racy) return fs.rmSync(mark, { force: true })
  fs.writeFileSync(mark, '')
  throw new Error('race')
})`
  const repository = {
    ...nodeProject,
    'test/race.test.js': unsteady,
    'test/two.test.js': nodeTests({ 'two is 2': ['lib.two', 2] }),
    'CHAIN.md': plan([['Add two', '', 'No', 'test/two.test.js']]),
    'slow.md': plan(
      [
        ['Make a', '', 'No', has('a')],
        ['Be quick', '', 'No', '`sh quick.sh`'],
      ],
      'suite: none\ncheck-timeout: 3s',
    ),
  }
  const repo = makeBench({}, { repository })
  const out = join(repo.root, 'results')
  const agent = repo.agent({
    1: `${add('exports.two = 2; exports.racy = true')}; ${make('a')}; ls -A . test`,
    2: 'echo sleep 300 > quick.sh',
  })
  const result = await repo.bench(
    'shop',
    'shop/slow.md',
    '--agent-cmd',
    agent,
    '--attempts',
    '2',
    '--jobs',
    '1',
    '--out',
    out,
  )
  expect(result, result.stderr).toMatchObject({ exitCode: 0, groups: [{ attempts: 4, errors: 0 }] })
  const second = (chain) => repo.journal({ chain, attempt: 2 }, out)
  expect(
    second('slow')
      .having('graded')
      .map(({ cached }) => cached),
  ).toEqual([true, undefined])
  expect(second('shop').having('graded')).toMatchObject([{ verdict: { failures: [{ step: 'suite' }] } }])
  expect(second('shop').having('graded')[0].cached).toBeUndefined()
  expect(second('shop').having('round-ended')[0].claim).not.toMatch(/results|two\.test|CHAIN/)
  expect(repo.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')
  expect(await repo.bench('shop', '--agent', 'oracle')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('reference solution'),
  })
  expect(existsSync(repo.out)).toBe(false)
})

test(
  'a real agent’s CLI completes a matrix, goes on with its conversation in each fork, and keeps to a budget',
  slow,
  async (context) => {
    needs(context, 'bubblewrap')
    const cli = await agentCli(context, 'claude')
    const repo = makeBench(chainFiles('letters', ['a', 'b']))
    for (const variable of Object.keys(repo.env)) if (variable !== 'TIEOFF_HOME') delete repo.env[variable]
    Object.assign(repo.env, cli.env)
    const step = (name, said) => [cli.run(make(name)), cli.say(said)]
    cli.server.script(
      cli.say('A first thought.'),
      step('b', 'Alone.'),
      step('a', 'Signalled.'),
      step('b', 'On.'),
      step('a', 'Named.'),
      step('b', 'On.'),
    )
    const bench = (...more) =>
      repo.bench('letters', '--agent', 'claude', '--model', cli.model, ...arms('alone', 'signal', 'named'), ...more)

    const poor = await bench('--budget', '0.0001')
    expect(poor, poor.stderr).toMatchObject({
      exitCode: 4,
      stopped: expect.stringContaining('budget'),
      spent: { rounds: 1 },
    })
    const result = await bench('--budget', '5')
    expect(result, result.stderr).toMatchObject({ exitCode: 0, spent: { rounds: 6 } })
    expect(requestsByArm(result)).toEqual({ alone: 0.5, signal: 1, named: 1 })
    expect(result.groups.map(({ scripted }) => scripted)).toEqual([true, true, true])
    expect(repo.manifest().agents).toMatchObject([
      { kind: 'cli', resumes: true, version: expect.stringMatching(/^\d+\.\d+/) },
    ])

    const asked = cli.server.requests.filter(({ aside }) => !aside).map(({ text }) => text)
    for (const feedback of ['Verification failed. Find', 'Verification failed, with 1']) {
      const repair = asked.find((text) => text.includes(feedback))
      expect(repair).toContain('A first thought.')
      expect(repair).not.toMatch(/Alone\.|Signalled\./)
    }
    const named = repo.journal({ arm: 'named' })
    expect(named.having('round-started').map(({ resumed }) => resumed)).toEqual([false, true, false])
    const output = (events) =>
      events.reduce((sum, { type, usage }) => sum + (type === 'used' ? (usage.output ?? 0) : 0), 0)
    expect(output(['alone', 'signal', 'named'].flatMap((arm) => repo.journal({ arm }).own))).toBe(
      cli.server.usage.output,
    )
    const files = readdirSync(repo.out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    for (const { parentPath, name } of files)
      expect(readFileSync(join(parentPath, name), 'latin1')).not.toContain('dummy-key')
  },
)
