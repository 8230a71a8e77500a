import { expect, test } from 'vitest'
import { seatbeltProfile } from '../../../src/sandbox/backends/seatbelt.js'

const mounts = [
  { kind: 'write', path: '/state/run/work "space"' },
  { kind: 'hide', path: '/state' },
  { kind: 'write', path: '/state' },
]

test('the macOS profile hides a folder first, and then shows what lies deeper', () => {
  const rules = seatbeltProfile({ mounts, network: true })
    .split('\n')
    .filter((rule) => rule.includes('/state'))
  expect(rules).toEqual([
    '(deny file-read* file-write* (subpath "/state"))',
    '(allow file-read* file-write* (subpath "/state/run/work \\"space\\""))',
    '(allow file-read-metadata (literal "/state"))',
    '(allow file-read-metadata (literal "/state/run"))',
  ])
})

test('the macOS profile denies the network only when asked to', () => {
  expect(seatbeltProfile({ mounts, network: false })).toContain('(deny network*)')
  expect(seatbeltProfile({ mounts, network: true })).not.toContain('(deny network*)')
})
