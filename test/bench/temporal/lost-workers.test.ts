import { join } from 'node:path'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { openAttemptJournal } from '../../../src/bench/attempt/fork.js'
import { resolveArm } from '../../../src/bench/config/arms.js'
import { loadChain } from '../../../src/bench/config/chains.js'
import { AttemptPool, Budget } from '../../../src/bench/pool.js'
import { AttemptMirror } from '../../../src/bench/temporal/client/attempt-mirror.js'
import { packChain } from '../../../src/bench/temporal/storage/chain-bundle.js'
import { CheckpointStorage } from '../../../src/bench/temporal/storage/storage.js'
import { WorkerCache } from '../../../src/bench/temporal/worker/worker-cache.js'
import { Store } from '../../../src/store/git/store.js'
import { CannotRunError, Interrupted } from '../../../src/support/errors.js'
import { chainFiles } from '../../support/bench.js'
import { makeFolder } from '../../support/files.js'

afterEach(() => vi.unstubAllEnvs())

const { policy } = resolveArm({ arm: 'signal' }, 1)
const planned = { id: 'lead', chain: 'letters', agent: 'nop', model: null, arm: 'signal', attempt: 1 }

/** An attempt under a budget. `tryActivity` is one try at its first activity, by a worker that is stopped at the event `stopsAt`. */
async function makeAttempt() {
  vi.stubEnv('TIEOFF_HOME', makeFolder())
  const [out, store, cache] = [makeFolder(), new Store(makeFolder()), new WorkerCache(1, [])]
  onTestFinished(() => cache.close())
  const chain = await loadChain(join(makeFolder(chainFiles('letters', ['a'])), 'letters'), store, out)
  const { bundle, tree } = await packChain(chain, store)
  const mirror = new AttemptMirror(new CheckpointStorage(store, store.folder, 'study'), out, planned)
  const paths = { out, storage: store.folder, answers: [], hide: [], lend: [] }
  const attempt = { planned, policy, agent: { agent: 'nop' }, parcel: bundle }
  const workflow = { benchmark: 'study', launch: '', sitting: await mirror.open(tree), ...attempt, ...paths }
  const tryActivity = async (tries, stopsAt = '') => {
    const stop = new AbortController()
    const onProgress = ({ event }) => event?.type === stopsAt && stop.abort()
    const activity = { number: 1, since: 0, calls: 1, hide: [] }
    await cache
      .runActivity(workflow, activity, tries, { signal: stop.signal, onProgress })
      .finally(() => mirror.update())
  }
  return { out, tryActivity }
}

test('a successor plays no round that the budget has not allowed', async () => {
  const { out, tryActivity } = await makeAttempt()
  await expect(tryActivity(1, 'round-ended')).rejects.toThrow(Interrupted)
  await tryActivity(2)
  const types = openAttemptJournal(out, planned.id).events.map(({ type }) => type)
  expect(types.filter((type) => type === 'round-ended' || type === 'graded')).toEqual(['round-ended', 'graded'])
})

test('when the workers give up on an attempt, its forks are unfinished as it is, and not counted as errors', async () => {
  const { out, tryActivity } = await makeAttempt()
  await expect(tryActivity(1, 'surveyed')).rejects.toThrow(Interrupted)
  const group = [{ ...planned }, { ...planned, id: 'fork', forks: planned.id }]
  const openAttempt = () => Promise.reject(new CannotRunError('The workers gave up.'))
  const options = { jobs: 1, executor: { openAttempt }, budget: new Budget(undefined, 0), saveManifest() {} }
  await new AttemptPool({ out, work: makeFolder() }, options).run([group.map((each) => ({ planned: each, policy }))])
  expect(group.map(({ error }) => error)).toEqual(['The workers gave up.', undefined])
})
