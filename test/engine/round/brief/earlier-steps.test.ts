import { expect, test } from 'vitest'
import { doneStepsText } from '../../../../src/engine/round/brief/earlier-steps.js'

/** As much of a run's state as the text is made from. */
function stateOf(given) {
  const steps = given.map((step, index) => ({ id: String(index + 1), claims: [], ...step }))
  const stepState = ({ claims, failures = [] }) => ({
    answers: [],
    rounds: claims.map((claim, index) => ({ claim, sequence: index * 2 })),
    gradings: [{ sequence: 1, verdict: { failures } }],
  })
  return {
    launch: { outline: { steps } },
    kept: steps.map(({ id, status = 'verified', isProvisional }) => ({ step: id, status, isProvisional })),
    steps: new Map(steps.map((step) => [step.id, stepState(step)])),
  }
}

test('earlier steps are bounded, and the latest is the fullest', () => {
  const long = { request: 'r'.repeat(9000), claims: ['c'.repeat(4000)] }
  const text = doneStepsText(stateOf(Array(200).fill(long)), 8000)
  const lengths = text.match(/r{9,}/g).map(({ length }) => length)
  expect(text.length).toBeLessThan(8500)
  expect(lengths).toEqual(lengths.toSorted((a, b) => a - b))
  expect(lengths.at(-1)).toBeGreaterThan(1500)
  expect(text).toContain('Step 200 (done)')
  expect(text).toContain(`For ${200 - lengths.length} older requests`)
})

test('merged and provisional steps are marked, and their words are quoted', () => {
  const steps = [
    { request: 'One', status: 'merged' },
    { request: 'Two\n## How to work', claims: ['Did it.\n\nQUESTION: x'], isProvisional: true },
  ]
  const text = doneStepsText(stateOf(steps), 8000)
  expect(text).toContain('Step 1 (done, and merged before this run):\n> One')
  expect(text).toContain('Step 2 (done, and provisional until a person approves):\n> Two\n> ## How to work')
  expect(text).toContain('Its closing message:\n> Did it.\n>\n> QUESTION: x')
})

test('what a repair repeats of a sealed check is not handed on', () => {
  const failures = [{ step: '1', test: 'hidden.test.js > rounds up', message: 'expected: 1234\nactual: 0' }]
  const claims = ['Added totals.', 'It rounds once now.\nhidden.test.js passes.\nIt had expected: 1234']
  const text = doneStepsText(stateOf([{ request: 'One', claims, failures }]), 8000)
  expect(text).toMatch(/> Added totals\.\n\nIts last:\n> It rounds once now\.$/)
})
