import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { clip, clipStart, codeSpan } from '../../src/support/text.js'
import { whileWaiting } from '../../src/support/while-waiting.js'
import { findStartedScript } from '../../src/test-environment/sandbox-policy.js'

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

test('shortened text keeps no half of a character', () => {
  expect([clip('a😀😀', 3), clipStart('😀😀a', 3), clip('a😀😀', 4)]).toEqual(['a…', '…a', 'a😀…'])
})

test('a code span outlasts the backticks in it', () => {
  expect(['a', 'a ``b`` c'].map(codeSpan)).toEqual(['`a`', '``` a ``b`` c ```'])
})

test('a command that is not well formed is left to its shell', () => {
  expect(findStartedScript(`${process.execPath} $\{}`)).toBe(undefined)
})
