import { expect, test } from 'vitest'
import { emptyVerdict } from '../../../src/grading/context.js'
import { afterMoves } from '../../../src/grading/protection/earlier-versions.js'
import { collectRequiredTests } from '../../../src/grading/required/required-tests.js'

const move = { from: 'a', to: 'b', was: 'same', entry: 'moved', holdsTests: true }

test.for([
  ['follows its file', 'same', move, { b: 'moved' }],
  ['keeps its own text, if the file has changed since', 'older', move, { b: 'older' }],
  ['of a helper stays at the old path too', 'same', { ...move, holdsTests: false }, { a: 'same', b: 'moved' }],
])('an earlier version %s', ([, entry, moved, expected]) => {
  const { files, tests } = afterMoves(new Map([['a', entry]]), { tests: [{ id: 'a > x', file: 'a' }], moves: [moved] })
  expect(Object.fromEntries(files)).toEqual(expected)
  expect(tests).toEqual([{ id: 'b > x', file: 'b' }])
})

test.for([
  ['stays pinned', {}, [], [{ a: ['a > x'] }]],
  ['is let go when a person approves', { unpins: true }, [], []],
  ['loses the tests that Replaces names', {}, ['a'], [{}]],
])('a test that a step changed without approval %s', ([, verdict, patterns, expected]) => {
  const step = (id, named = []) => ({ id, files: [], replaces: { steps: [], patterns: named } })
  const kept = [{ pinned: { tree: 'old', paths: ['a'], tests: { a: ['a > x'] } } }, verdict].map((more, index) => ({
    step: String(index + 1),
    verdict: { ...emptyVerdict(), ...more },
  }))
  const { pinned } = collectRequiredTests({ passed: {}, failed: {}, skipped: {} }, kept, [
    step('1'),
    step('2', patterns),
  ])
  expect(pinned.map(({ tests }) => tests)).toEqual(expected)
})
