import { mkdtempSync, readdirSync, utimesSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { DiskCache } from '../../src/support/disk-cache.js'
import { removePath } from '../../src/support/paths.js'

function makeFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'cache-'))
  onTestFinished(() => removePath(folder))
  return folder
}

test.for([
  ['disk', 1, 1],
  ['memory', 1, 2],
  ['none', 2, 3],
])(
  'retention "%s": %i computations for two callers at once, %i with a later cache',
  async ([retention, now, later]) => {
    const folder = makeFolder()
    const compute = vi.fn(async () => 0)
    const ask = (cache) => cache.getOrCompute(['key'], z.number(), compute, () => retention)
    const cache = new DiskCache(folder)
    expect(await Promise.all([ask(cache), ask(cache)])).toEqual([0, 0])
    expect(compute).toHaveBeenCalledTimes(now)
    await ask(new DiskCache(folder))
    expect(compute).toHaveBeenCalledTimes(later)
  },
)

test('an error is not kept, and a waiting caller computes for itself', async () => {
  const cache = new DiskCache(makeFolder())
  const failing = cache.getOrCompute('key', z.number(), () => Promise.reject(new Error('outage')))
  const waiting = cache.getOrCompute('key', z.number(), async () => 2)
  await expect(failing).rejects.toThrow('outage')
  expect(await waiting).toBe(2)
})

test('an entry that is damaged or has another shape is absent', () => {
  const folder = makeFolder()
  const cache = new DiskCache(folder)
  cache.set('key', 'text')
  expect(cache.get('key', z.number())).toBeUndefined()
  writeFileSync(join(folder, readdirSync(folder)[0]), '"te')
  expect(cache.get('key', z.string())).toBeUndefined()
})

test('the oldest entries are removed first', () => {
  const folder = makeFolder()
  const cache = new DiskCache(folder)
  cache.set('old', 1)
  utimesSync(join(folder, readdirSync(folder)[0]), 1, 1)
  cache.set('new', 2)
  cache.keepNewest(1)
  expect(cache.get('old', z.number())).toBeUndefined()
  expect(cache.get('new', z.number())).toBe(2)
})
