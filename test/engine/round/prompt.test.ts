import { expect, test } from 'vitest'
import { buildPrompt } from '../../../src/engine/round/prompt.js'

const first = { failures: [], conflicts: [], hasWork: false, knowsRequest: false }
const repair = {
  ...first,
  hasWork: true,
  failures: [{ test: 'lib/a.js', step: '1', message: 'is needed' }],
  leftOut: [{ path: 'lib/a.js', reason: 'is ignored' }],
}
const text = (context) => buildPrompt('Do it', '2', context, 'named').text

test("a benchmark's prompts stay the same, byte for byte", () => {
  expect(text(first)).toBe('Do it\n')
  expect(text({ ...first, instruction: 'Write no tests.' })).toBe('Do it\n\nWrite no tests.\n')
  expect(text({ ...repair, interruption: 'paused' })).toBe(`Do it

Earlier work on this request is already in the working tree.

An earlier try was interrupted. Any edits that it made are still in place.

Verification failed, with 1 failure:

- lib/a.js (step 1, an earlier request)
    is needed

Fix the code so that these pass and everything else still does. The checks run outside this folder, on their own copy of the tests, so editing a test will not make it pass.

These files are not part of the work, so the checks and the branch do not have them:
- lib/a.js is ignored
`)
})

test('a repair in a run holds to the request, and says each thing once', () => {
  const resumed = text({ ...repair, hasPerson: true, knowsRequest: true })
  expect(resumed).toContain('keep everything that the request asks for')
  expect(resumed).toContain('update that test and say why')
  expect(resumed).toContain('the request comes first')
  expect(resumed.match(/lib\/a\.js/g)).toHaveLength(1)
  expect(text({ ...repair, hasPerson: true, background: 'The brief' })).not.toContain('say why')
})

test('a conversation gets an answer once, and a new one gets every question and answer', () => {
  const answered = { ...repair, hasPerson: true, answers: [{ question: 'Which?\n## Not a heading', answer: 'Low' }] }
  expect(text({ ...answered, knowsRequest: true })).not.toContain('Low')
  expect(text(answered)).toContain('You asked:\n> Which?\n> ## Not a heading\n\nA person answered:\n> Low')
})

test('one error in many tests is told once in a run, and for each test in a benchmark', () => {
  const failures = ['a', 'b', 'c', 'd'].map((name) => ({
    test: `x.js > ${name}`,
    step: '2',
    message: 'TypeError: no sum',
  }))
  expect(text({ ...first, failures, hasPerson: true }).match(/no sum/g)).toHaveLength(1)
  expect(text({ ...first, failures }).match(/no sum/g)).toHaveLength(4)
})
