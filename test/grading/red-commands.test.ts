import { expect, test } from 'vitest'
import { findNewLines } from '../../src/grading/red-commands.js'

const unused = (line) => `  ${line}:7  error  'x' is never used`

test('errors that have only moved or become fewer are not new', () => {
  expect(findNewLines([unused(3), unused(9), '2 problems in 0.4s'], [unused(12), '1 problem in 1s'])).toEqual([])
})

test('one more error of the same kind is new', () => {
  expect(findNewLines(['a.js', unused(3)], ['a.js', unused(3), 'b.js', unused(3)])).toContain('b.js')
  expect(findNewLines([unused(3)], [unused(3), unused(4)])).toContain(unused(4))
})
