import { expect, test } from 'vitest'
import { withLaterFindings } from '../../../src/grading/delivered/delivered-suite.js'
import { whyUnguarded } from '../../../src/grading/delivered/run-branch.js'

test.for([
  ['nothing has changed', {}, true],
  ["only the agent's new tests pass", { added: { new: ['new > a'] } }, true],
  ['an old test has been mended', { added: { old: ['old > a'] } }, false],
  ['a check verifies the step', { proof: ['own > x'] }, false],
])('where no test passed at the start and %s', ([, { added = {}, proof = [] }, needsPerson]) => {
  const grading = { startResults: { whyDead: 'all fail' }, startFiles: new Map([['old', '']]) }
  const why = whyUnguarded(
    { grading, earlier: { delivered: new Map() }, verdict: { proof } },
    { changes: { suite: { added } } },
  )
  expect(why !== undefined).toBe(needsPerson)
})

test('what kept steps found failing or rewritten counts as if it had been so at the start', () => {
  const startResults = { failed: { a: ['a > x'] }, rewritten: ['one'] }
  const kept = [{ verdict: {} }, { verdict: { suite: { red: { a: ['a > y'] }, rewritten: ['two'] } } }]
  expect(withLaterFindings({ startResults, kept })).toEqual({
    failed: { a: ['a > x', 'a > y'] },
    rewritten: ['one', 'two'],
  })
})
