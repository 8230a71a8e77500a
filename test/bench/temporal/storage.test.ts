import { chmodSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { AttemptMirror } from '../../../src/bench/temporal/client/attempt-mirror.js'
import { installCommand } from '../../../src/bench/temporal/sdk.js'
import { addBlob, readBlob } from '../../../src/bench/temporal/storage/checkpoint.js'
import { Lease, Superseded } from '../../../src/bench/temporal/storage/lease.js'
import { CheckpointStorage, StorageError } from '../../../src/bench/temporal/storage/storage.js'
import { Store } from '../../../src/store/git/store.js'
import { makeFolder, writeFiles } from '../../support/files.js'

/** An attempt that `bench` has opened, and machines that share only its storage. */
async function makeAttempt() {
  const [out, shared] = [makeFolder(), new Store(makeFolder()).folder]
  const machine = () => new CheckpointStorage(new Store(makeFolder()), shared, 'study')
  const own = machine()
  const openMirror = async () => {
    const mirror = new AttemptMirror(own, out, { id: 'one' })
    await mirror.open(await own.store.write(new Map()))
    return mirror
  }
  const worker = async (fence, options = {}) => {
    const storage = machine()
    const lease = await Lease.take(storage, 'one', fence, options)
    const write = async (text, isDone = undefined) => {
      const blob = await addBlob(storage.store, text)
      await lease.save(() => ({ files: { 'journal.jsonl': blob }, isDone }))
    }
    return lease && { write, store: storage.store }
  }
  const journal = () => readFileSync(join(out, 'attempts/one/journal.jsonl'), 'utf8')
  return { out, mirror: await openMirror(), openMirror, worker, journal, own, shared }
}

test('once a later try has begun, an earlier one can neither write nor begin', async () => {
  const { mirror, worker, journal, own } = await makeAttempt()
  const first = await worker([1, 1, 1])
  const snapshot = await first.store.write(new Map([['a', await first.store.add('work')]]))
  await first.write(`${snapshot}\n`)
  const third = await worker([1, 1, 3])
  await expect(first.write('stale\n')).rejects.toThrow(Superseded)
  await expect(worker([1, 1, 2])).rejects.toThrow(Superseded)
  await third.write(`${snapshot}\nend\n`, true)

  expect(await worker([1, 1, 4]), 'a finished activity does not run again').toBeUndefined()
  expect(await mirror.update()).toBe(true)
  expect(journal()).toBe(`${snapshot}\nend\n`)
  expect(String(await readBlob(own.store, `${snapshot}:a`))).toBe('work')
})

test('of two writers at the same moment, exactly one succeeds', async () => {
  const { worker } = await makeAttempt()
  const results = await Promise.allSettled([worker([1, 1, 1]), worker([1, 1, 2])])
  const writes = await Promise.allSettled(results.map(async ({ value }, index) => value.write(`${index}\n`)))
  expect(writes.map(({ status }) => status)).toEqual(['rejected', 'fulfilled'])
})

test('a new epoch takes in what was stored, shuts the old one out, and yields to the folder’s own progress', async () => {
  const { out, mirror, openMirror, worker, journal } = await makeAttempt()
  const old = await worker([1, 1, 1])
  await old.write('a\n')
  await openMirror()
  expect(journal()).toBe('a\n')
  await expect(old.write('a\nstale\n')).rejects.toThrow(Superseded)
  await expect(worker([1, 2, 1])).rejects.toThrow(Superseded)
  expect(await mirror.update()).toBe(false)

  await (await worker([2, 1, 1])).write('a\nthere\n')
  writeFiles(out, { 'attempts/one/journal.jsonl': 'a\nhere\n' })
  await (await openMirror()).update()
  expect(journal()).toBe('a\nhere\n')
})

test('a worker keeps its round while the storage is away, and is not tried again on what the storage declines', async () => {
  const { mirror, worker, journal, shared } = await makeAttempt()
  const { write } = await worker([1, 1, 1], { onProgress: () => renameSync(`${shared}.away`, shared) })
  renameSync(shared, `${shared}.away`)
  await write('paid for\n')
  await mirror.update()
  expect(journal()).toBe('paid for\n')

  writeFiles(shared, { 'hooks/pre-receive': '#!/bin/sh\necho too large; exit 1\n' })
  chmodSync(join(shared, 'hooks/pre-receive'), 0o755)
  const refusal = await write('paid for\nlarge\n').catch((error) => error)
  expect(refusal.message).toContain('too large')
  expect(refusal).not.toBeInstanceOf(StorageError)
})

test.for([
  ['code/tieoff', {}, 'npm install --prefix TOP/code/tieoff/.temporal'],
  ['app/node_modules/tieoff', { 'app/package.json': '{}' }, 'npm install --prefix TOP/app'],
  ['usr/lib/node_modules/tieoff', {}, 'npm install --global --prefix TOP/usr'],
  ['app/node_modules/.pnpm/tieoff/node_modules/tieoff', { 'app/pnpm-lock.yaml': '' }, 'pnpm add --dir TOP/app'],
])('the command that installs Temporal suits a tieoff in %s', ([folder, files, command]) => {
  const top = makeFolder(files)
  expect(installCommand(join(top, folder)).replace(top, 'TOP')).toMatch(`${command} '@temporalio/client@`)
})
