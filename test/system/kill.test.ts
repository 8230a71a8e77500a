import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { processesWith, until } from '../support/processes.js'
import { has, make, makeRepo, plan, withoutSandbox } from '../support/repo.js'

const rows = [
  ['Make a', '-', 'Yes', has('a')],
  ['Make b', '1', 'No', has('b')],
  ['Make c', '2', 'No', has('c')],
  ['Make d', '1', 'No', has('d')],
]
const files = {
  'CHAIN.md': plan(rows, 'setup: mkdir -p node_modules && echo x > node_modules/x && echo x > byproduct'),
  '.gitignore': 'node_modules\n',
}
// Each round adds to a file, so one that was repeated on top of itself would show in the result.
const trace = 'echo $TURN >> trace; sleep 0.05'
const turns = {
  '1.1': `${trace}; echo wrong > a`,
  '1.2': `${trace}; ${make('a')}`,
  2: trace,
  '4.1': `${trace}; rm a; ${make('d')}`,
  '4.2': `${trace}; ${make('a')}`,
}

function resultOf(repo, run) {
  const steps = run.steps.map(({ id, status, rounds, claim, failures }) => ({ id, status, rounds, claim, failures }))
  const history = repo.git('log', '--format=%s %T', run.branch)
  return { outcome: run.outcome, steps, history, branches: repo.git('branch', '--list', 'tieoff/*') }
}

function journalOf(repo) {
  try {
    return repo
      .journal()
      .split('\n')
      .slice(1, -1)
      .map((line) => JSON.parse(line))
  } catch {
    return []
  }
}

/** Kills a run once its journal has `events` events and `delay` more milliseconds have passed, then resumes it. */
async function killedAndResumed(variables, events, delay) {
  const repo = makeRepo(files, variables)
  const agent = repo.agent(turns)
  const running = repo.start(['run', '--agent-cmd', agent])
  while (journalOf(repo).length < events && running.exitCode === null) await sleep(2)
  await sleep(delay)
  running.kill('SIGKILL')
  await running
  await until(() => processesWith(agent).length === 0)
  const finished = journalOf(repo)
    .filter(({ type }) => type === 'round-ended')
    .map(({ step, round }) => `${step}.${round}`)
  const callsBefore = repo.calls().length
  const resumed = await repo.tieoff('resume')
  expect(
    repo
      .calls()
      .slice(callsBefore)
      .filter((turn) => finished.includes(turn)),
  ).toEqual([])
  return resultOf(repo, resumed)
}

// A kill after every event takes minutes, so it is asked for.
const isThorough = Boolean(process.env.TIEOFF_EVERY_KILL)

test.for([
  ['as the machine is', () => ({}), isThorough ? 1 : 3],
  ['with no sandbox', withoutSandbox, isThorough ? 1 : 7],
])(
  'after SIGKILL at any moment, resume reaches the same result and repeats no finished round (%s)',
  { timeout: 900_000 },
  async ([, variables, stride]) => {
    const whole = makeRepo(files, variables())
    const expected = resultOf(whole, await whole.run(turns))
    expect(expected.steps.map(({ status, rounds }) => `${status} ${rounds}`)).toEqual([
      'verified 2',
      'failed 2',
      'blocked 0',
      'verified 2',
    ])
    const total = journalOf(whole).length
    const delays = fc.sample(fc.integer({ min: 0, max: 120 }), { seed: 1, numRuns: total + 1, unbiased: true })
    for (let events = 2; events <= total; events += stride) {
      expect(await killedAndResumed(variables(), events, delays[events]), `killed after ${events} events`).toEqual(
        expected,
      )
    }
  },
)
