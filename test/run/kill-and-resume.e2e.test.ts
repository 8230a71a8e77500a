import { spawnSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { killProcess } from '../../src/sandbox/process.js'
import { approving, benchmarking, mining, running } from '../support/kills.js'
import { needs } from '../support/needs.js'
import { processesWith, until } from '../support/processes.js'
import { withoutSandbox } from '../support/repo.js'
import { isThorough } from '../support/thorough.js'

// benchmarks/kills.mjs asks for many more.
const asked = process.env.TIEOFF_KILLS
  ? JSON.parse(process.env.TIEOFF_KILLS)
  : { seed: 1, run: isThorough ? 12 : 4, unsealed: 4, provisional: 4, bench: 4, mine: 3 }
const killsInARow = 4

async function finish(subject) {
  const { stdout, stderr } = await subject.repo.start(subject.args())
  const printed = JSON.parse(stdout)
  expect(printed.error ?? null, stderr).toBeNull()
  subject.inspect()
  return subject.hasMore?.() ? finish(subject) : subject.result(printed)
}

/** Starts the command and kills it `delayMs` after it has come as far as `progress`. False if it ended first. */
async function interrupt(subject, { progress, delayMs, withChildren }) {
  const child = subject.repo.start(subject.args())
  while (subject.progress() < progress && child.exitCode === null) await sleep(5)
  await sleep(delayMs)
  if (withChildren && child.kill('SIGSTOP')) {
    // As when a container is stopped, git too dies in the middle of its writes.
    const children = spawnSync('pgrep', ['-P', String(child.pid)], { encoding: 'utf8' }).stdout.match(/\d+/g) ?? []
    for (const pid of children) killProcess(Number(pid))
  }
  child.kill('SIGKILL')
  const { signal, stdout } = await child
  if (!signal) expect(JSON.parse(stdout).error ?? null).toBeNull()
  await until(() => processesWith(subject.repo.top).length === 0)
  subject.inspect()
  return signal === 'SIGKILL'
}

test.for([
  ['run', running],
  ['unsealed', () => running(withoutSandbox())],
  ['provisional', approving],
  ['bench', benchmarking],
  ['mine', mining],
])(
  '%s: after SIGKILL at any moment, going on reaches the same result and repeats nothing finished',
  { timeout: 3_600_000 },
  async ([name, make], context) => {
    if (name === 'bench') needs(context, 'bubblewrap')
    const [whole, began] = [make(), Date.now()]
    const expected = await finish(whole)
    const total = whole.progress()
    expect(total).toBeGreaterThan(3)
    const strideMs = (Date.now() - began) / total
    const moment = fc.record({ progress: fc.nat(total), delay: fc.nat(200), withChildren: fc.boolean() })
    let kills = 0
    for (let seed = 1000 * asked.seed; kills < asked[name]; seed++) {
      const subject = make()
      const numRuns = Math.min(killsInARow, asked[name] - kills)
      const moments = fc.sample(moment, { seed, numRuns, unbiased: true }).sort((a, b) => a.progress - b.progress)
      for (const { delay, ...rest } of moments)
        if (await interrupt(subject, { ...rest, delayMs: (strideMs * delay) / 100 })) kills++
      expect(await finish(subject), `seed ${seed}`).toEqual(expected)
    }
  },
)
