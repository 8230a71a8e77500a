import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { whileWaiting } from '../../src/support/while-waiting.js'

test('work on the side is skipped if there is no wait, and is otherwise awaited even after a failure', async () => {
  const done = []
  const side = async () => done.push(await sleep(30, 'side'))
  expect(await whileWaiting(Promise.resolve(1), side)).toBe(1)
  await sleep(60)
  expect(done).toEqual([])
  const failing = (message) => sleep(10).then(() => Promise.reject(new Error(message)))
  await expect(whileWaiting(failing('main'), side)).rejects.toThrow('main')
  expect(done).toEqual(['side'])
  await expect(whileWaiting(sleep(30), () => failing('side'))).rejects.toThrow('side')
})
