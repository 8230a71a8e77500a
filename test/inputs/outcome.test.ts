import { expect, test } from 'vitest'
import { toResult } from '../../src/inputs/outcome.js'

test('a long outcome is cut between words, so that no half of a secret is left', () => {
  const outcome = `${'word '.repeat(398)}sk-dummy-0123456789 ${'word '.repeat(5000)}`
  const shown = toResult({ command: 'dump', outcome, exitCode: 0, stderr: '' }).outcome
  expect(shown).toMatch(/^(word ){398}…\n\(27010 characters in all, /)
})
