import { mkdtempSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { cacheRuns } from '../../../src/mine/chain/prove.js'
import { CachedTestRunner } from '../../../src/mine/environment/test-runner.js'
import { MiningProgress } from '../../../src/mine/progress.js'
import { DiskCache } from '../../../src/support/disk-cache.js'
import { removePath } from '../../../src/support/paths.js'

/** Asks twice in one mining, then once in a later mining with the same cache folder. `run` is the costly part. */
async function expectRuns(run, ask, total) {
  const folder = mkdtempSync(join(tmpdir(), 'mining-'))
  onTestFinished(() => removePath(folder))
  const startMining = () => {
    const progress = new MiningProgress('shop', {})
    const context = { cache: new DiskCache(folder), progress, options: { jobs: 1 }, repo: {}, trees: {} }
    return { ...context, testRunner: new CachedTestRunner(context, new Map(), { suite: [], env: {} }, false, 1000) }
  }
  const first = startMining()
  await ask(first)
  await ask(first)
  expect(run).toHaveBeenCalledTimes(1)
  await ask(startMining())
  expect(run).toHaveBeenCalledTimes(total)
}

const unbuilt = (message) => ({ isUnbuilt: true, problems: [{ message }] })

test.for([
  ['a finished run', 1, {}],
  ['a failed build', 1, unbuilt('The build exited with 1')],
  ['a run that timed out', 2, { timedOut: true }],
  ['a build that timed out', 2, unbuilt('The build did not finish within 2m')],
  ['a setup that timed out', 2, unbuilt('The setup did not finish within 2m')],
])('over two minings, %s is run %i time(s)', async ([, total, fields]) => {
  const run = vi.fn(async () => ({ tests: [], problems: [], timedOut: false, slowestMs: 1, ...fields }))
  const ask = ({ testRunner }) => Object.assign(testRunner, { runUncached: run }).run('finding', new Map())
  await expectRuns(run, ask, total)
})

test.for([
  ['ran', 1],
  ['timed-out', 2],
])('over two minings, a run of a proof that ends as "%s" is run %i time(s)', async ([kind, total]) => {
  const run = vi.fn(async () => ({ kind, report: { tests: [], problems: [] } }))
  const ask = (range) => cacheRuns(range, 'trees', true)({ run }).run({ root: '/work' }, { all: true, files: [] })
  await expectRuns(run, ask, total)
})
