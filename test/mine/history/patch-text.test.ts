import { expect, test } from 'vitest'
import { patchText } from '../../../src/mine/history/patch-text.js'

const text = (letters) => `${[...letters].join('\n')}\n`

test.for([
  ['a change beside lines that the target lacks', 'abc', 'Abc', 'a', 'A', true],
  ['an addition after lines that the target lacks', 'ab', 'abc', 'a', 'ac', true],
  ['two changes in a target that has grown', 'abcdefgh', 'aBcdefh', 'xabcdyefgh', 'xaBcdyefh', true],
  ['a change to a line that the target lacks', 'abc', 'AbC', 'ab', 'Ab', false],
  ['a change that fits in two places', 'xay', 'xAy', 'aqa', 'aqa', false],
])('%s', ([, old, wanted, current, expected, isClean]) => {
  expect(patchText(text(old), text(wanted), text(current))).toEqual({ text: text(expected), isClean })
})
