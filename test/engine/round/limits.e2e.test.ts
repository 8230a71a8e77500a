import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { makeFolder, writeFiles } from '../../support/files.js'
import { inProcess } from '../../support/library.js'
import { processesWith, until } from '../../support/processes.js'
import { has, make, makeRepo, plan, statuses } from '../../support/repo.js'

const rows = [
  ['Make a', '-', 'No', has('a')],
  ['Make b', '1', 'No', has('b')],
]
const twoSteps = (settings) => ({ 'CHAIN.md': plan(rows, settings) })
const nameOf = { 1: 'a', 2: 'b' }
const use = (call, usage) => call.emit({ type: 'usage', usage })

describe('limits of a provider', () => {
  test('a usage limit waits until its reset, then goes on with the same round and spends no repair', async () => {
    let resetAt = null
    let retriedAt = null
    const engine = inProcess(makeRepo(twoSteps()), async (call, shell) => {
      if (!resetAt) {
        await shell('echo a > half')
        resetAt = new Date(Date.now() + 1500)
        return { kind: 'limited', message: 'Usage limit reached', resetAt, conversation: 'begun' }
      }
      retriedAt ??= Date.now()
      return shell(call.step === '1' ? 'mv half a' : make('b'))
    })
    const run = await engine.run({ repairs: 0 })
    expect(run.steps).toMatchObject([{ status: 'verified', rounds: 1 }, { status: 'verified' }])
    expect(engine.calls[1]).toMatchObject({
      round: 1,
      conversation: 'begun',
      prompt: expect.stringContaining('Make a'),
    })
    expect(retriedAt).toBeGreaterThanOrEqual(resetAt.getTime())
  })

  test('a wait past the limit on waiting halts, with the work saved, and a resume goes on', async () => {
    const repo = makeRepo(twoSteps())
    const engine = inProcess(repo, async (call, shell) => {
      await shell(make(nameOf[call.step]))
      if (engine.calls.length === 1)
        return { kind: 'limited', message: 'Weekly limit', resetAt: new Date(Date.now() + 7 * 3_600_000) }
    })
    const run = await engine.run()
    expect(run).toMatchObject({
      outcome: 'error',
      error: expect.stringMatching(/Weekly limit[\s\S]*6h/),
      steps: [{ status: 'error', rounds: 0 }, {}],
    })
    expect(repo.git('show', `${run.steps[0].refs[0]}:a`)).toBe('a')
    expect((await engine.resume()).outcome).toBe('passed')
  })

  test('a conversation that the agent has lost starts again, with the request', async () => {
    const engine = inProcess(makeRepo(twoSteps()), (call, shell) =>
      call.conversation
        ? { kind: 'error', message: 'No such conversation', lostConversation: true }
        : shell(call.round === 2 ? make(nameOf[call.step]) : 'touch x'),
    )
    expect((await engine.run()).outcome).toBe('passed')
    expect(engine.calls[2].prompt).toMatch(/^Make a[\s\S]*Verification failed/)
  })
})

describe('counting', () => {
  test('each token counts once across repairs, errors and resumes, and the errored step is shown', async () => {
    const engine = inProcess(makeRepo(twoSteps()), (call, shell) => {
      use(call, { input: 10 ** engine.calls.length, output: 1, calls: 1, cost: 0.25 })
      if (engine.calls.length === 3) return { kind: 'error', message: 'Log in again' }
      return shell(engine.calls.length > 1 ? make(nameOf[call.step]) : ':')
    })
    expect(await engine.run()).toMatchObject({
      usage: { input: 1110 },
      steps: [{ status: 'verified' }, { status: 'error' }],
    })
    const resumed = await engine.resume()
    expect(resumed.usage).toEqual({ input: 11_110, output: 4, cacheRead: null, cacheWrite: null, calls: 4, cost: 1 })
    expect(resumed.steps.flatMap(({ history }) => history.map(({ usage }) => usage.input))).toEqual([10, 100, 11_000])
  })

  const tokensOnly = (call, shell) => {
    use(call, { input: 1_000_000, cacheRead: 2_000_000, output: 100_000 })
    return shell(make(nameOf[call.step]))
  }

  test('a cost that the agent does not tell is unknown, never 0, until the user gives prices', async () => {
    const repo = makeRepo(twoSteps())
    const engine = inProcess(repo, tokensOnly)
    expect((await engine.run()).usage.cost).toBeNull()
    expect((await repo.start(['status'])).stdout).toContain('cost unknown')
    repo.write(twoSteps('prices: { input: 3, output: 15, cache-read: 0.25 }'))
    expect((await engine.resume()).usage.cost).toBe(10)
  })

  test('a budget that cannot be kept is not taken for no limit', async () => {
    const run = await inProcess(makeRepo(twoSteps()), tokensOnly).run({ budget: 5 })
    expect(run).toMatchObject({
      error: expect.stringContaining('prices'),
      steps: [{ status: 'verified' }, { status: 'error', rounds: 0 }],
    })
  })

  test('a budget ends the round, grades what it left, and stops the run until it is raised', async () => {
    const engine = inProcess(makeRepo(twoSteps()), async (call, shell) => {
      await shell(make(nameOf[call.step]))
      use(call, { cost: 3 })
      if (call.step === '1') await shell('sleep 600')
    })
    const run = await engine.run({ budget: 2 })
    expect(run).toMatchObject({
      error: expect.stringContaining('budget'),
      steps: [{ status: 'verified', history: [{ ending: 'over-budget' }] }, { status: 'error' }],
    })
    expect((await engine.resume({ budget: 10 })).outcome).toBe('passed')
    expect(engine.calls.map(({ budget }) => budget)).toEqual([2, 7])
  })
})

describe('an agent that does not stop', () => {
  test.for([
    ['timed-out', ['--timeout', '3s'], 'while :; do echo busy; sleep 0.2; done'],
    ['silent', ['--silence', '3s'], 'sleep 600'],
  ])('is ended as %s with its whole process tree, and what it left is graded', async ([ending, flags, rest]) => {
    const repo = makeRepo({ 'CHAIN.md': plan(rows.slice(0, 1)) })
    const run = await repo.run({ 1: `${make('a')}; sh -c 'sleep 600; :' ${repo.top}/child & ${rest}` }, ...flags)
    expect(run.steps).toMatchObject([{ status: 'verified', history: [{ ending, claimedDone: false }] }])
    expect(processesWith(`${repo.top}/child`)).toEqual([])
  })

  test('is ended soon after its last word, under the default limits', async () => {
    const engine = inProcess(makeRepo({ 'CHAIN.md': plan(rows.slice(0, 1)) }), (call) =>
      call.exec(['sh', '-c', `${make('a')}; echo bye; sleep 600`], { onOutput: () => call.emit({ type: 'end' }) }),
    )
    expect((await engine.run()).steps).toMatchObject([{ status: 'verified', history: [{ ending: 'hung' }] }])
  })
})

test.for([
  ['--timeout', '30'],
  ['--timeout', '1 hor'],
  ['--silence', '0s'],
  ['--max-wait', 'never'],
  ['--budget', '5,00'],
  ['--budget', '0'],
  ['--repairs', '-1'],
  ['--buget', '5'],
])('the mistyped limit %s %s is refused', async (flags) => {
  const repo = makeRepo(twoSteps())
  expect(await repo.run({}, ...flags)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(flags[0]) })
  expect(repo.calls()).toEqual([])
})

describe('stopping', () => {
  async function stoppedInStep2(signal, variables) {
    const repo = makeRepo(twoSteps(), variables)
    const agent = repo.agent({
      1: make('a'),
      2: `test -e $LOG/ready || { touch half; echo > $LOG/ready; sleep 600; }; ${make('b')}`,
    })
    const running = repo.start(['run', '--json', '--agent-cmd', agent])
    await until(() => repo.logged('ready'))
    const during = [await repo.tieoff('status'), await repo.tieoff('resume'), await repo.tieoff('gc', '--all')]
    running.kill(signal)
    const ended = await running
    await until(() => processesWith(agent).length === 0)
    return { repo, ended, during }
  }

  test('Ctrl-C stops cleanly with the work saved; while the run is live, nothing else may touch it', async () => {
    const { repo, ended, during } = await stoppedInStep2('SIGINT')
    expect(during).toMatchObject([
      { running: true },
      { exitCode: 4, error: expect.stringContaining('Another') },
      { freed: [] },
    ])
    const run = JSON.parse(ended.stdout)
    expect(ended.exitCode).toBe(4)
    expect(statuses(run)).toEqual(['verified', 'error'])
    expect(repo.filesOn(run.steps[1].refs[0])).toContain('half')
    const resumed = await repo.tieoff('resume')
    expect(repo.filesOn(resumed.branch)).toEqual(['CHAIN.md', 'a', 'b'])
    expect(repo.calls()).toEqual(['1.1', '2.1', '2.1'])
  })

  test('after SIGKILL, gc drops no work that is not under a ref, and the run still resumes', async () => {
    const { repo } = await stoppedInStep2('SIGKILL')
    const workspace = join(repo.runFolder(), 'workspace')
    await repo.tieoff('gc')
    expect(existsSync(workspace)).toBe(true)
    expect((await repo.tieoff('gc', '--all')).freed).toContain(workspace)
    const status = await repo.tieoff('status')
    expect(status).toMatchObject({ outcome: 'error', error: expect.stringContaining('killed') })
    expect(repo.filesOn(status.steps[1].refs[0])).toContain('half')
    expect((await repo.tieoff('resume')).outcome).toBe('passed')
  })

  /** A repository whose `git add` hangs for as long as a file named `stall` is in its log folder. */
  function stalling() {
    const repo = makeRepo({ ...twoSteps(), '.gitattributes': '*.slow filter=slow' })
    const log = join(repo.top, 'log')
    repo.git(
      'config',
      'filter.slow.clean',
      `echo > ${log}/filtering; while test -e ${log}/stall; do sleep 0.1; done; cat`,
    )
    writeFiles(log, { stall: '' })
    const release = () => rmSync(join(log, 'stall'), { force: true })
    onTestFinished(release)
    return { repo, release }
  }

  test('a second Ctrl-C stops at once, and a resume still saves the work', async () => {
    const { repo, release } = stalling()
    const agent = repo.agent({
      1: `test -e $LOG/ready || { echo x > half.slow; echo > $LOG/ready; sleep 600; }; ${make('a')}`,
      2: make('b'),
    })
    const running = repo.start(['run', '--agent-cmd', agent])
    for (const moment of ['ready', 'filtering']) {
      await until(() => repo.logged(moment))
      running.kill('SIGINT')
    }
    expect((await running).exitCode).toBe(130)
    release()
    const resumed = await repo.tieoff('resume')
    expect(resumed.outcome).toBe('passed')
    expect(repo.git('show', `${resumed.steps[0].refs[0]}:half.slow`)).toBe('x')
  })

  test('a run that is killed while it reads the checkout is begun again by a resume', async () => {
    const { repo, release } = stalling()
    repo.write({ 'edit.slow': 'x' })
    const running = repo.start(['run', '--agent-cmd', repo.agent({ 1: make('a'), 2: make('b') })])
    await until(() => repo.logged('filtering'))
    running.kill('SIGKILL')
    await running
    release()
    expect(await repo.tieoff('status')).toMatchObject({ exitCode: 4, error: expect.stringContaining('tieoff resume') })
    expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'verified'])
  })

  test('gc keeps an opened checkout that holds edits', async () => {
    const repo = makeRepo(twoSteps('repairs: 0'))
    await repo.run({ 1: 'echo wrong > a', 2: make('b') })
    writeFiles((await repo.tieoff('open', '1')).path, { a: 'a\n' })
    expect((await repo.tieoff('gc', '--all')).kept).toMatchObject([{ reason: expect.stringContaining('edits') }])
    expect((await repo.tieoff('resume')).outcome).toBe('passed')
  })
})

test('the machine is kept awake for just the run, and on-finish is told how it ended', async () => {
  const inhibitor = '#!/bin/sh\necho held >> "$(dirname "$0")/log"; cat; echo released >> "$(dirname "$0")/log"\n'
  const bin = makeFolder({ caffeinate: inhibitor })
  const repo = makeRepo(twoSteps(), { PATH: `${bin}:${process.env.PATH}` })
  repo.write(
    twoSteps(`on-finish: '{ echo "$TIEOFF_OUTCOME $TIEOFF_SUMMARY"; grep -c verified; } > ${repo.top}/log/told'`),
  )
  await repo.run({ 1: `cp ${bin}/log $LOG/during; ${make('a')}` })
  expect(repo.logged('during')).toBe('held\n')
  expect(repo.logged('told')).toBe('failed Work: failed, 1 of 2 steps accepted\n1\n')
  await until(() => readFileSync(join(bin, 'log'), 'utf8') === 'held\nreleased\n')
})
