import { expect, test } from 'vitest'
import { findStartedScript } from '../../src/test-environment/sandbox-policy.js'

test('a command that is not well formed is left to its shell', () => {
  expect(findStartedScript(`${process.execPath} $\{}`)).toBe(undefined)
})
