import stringWidth from 'string-width'
import { expect, test } from 'vitest'
import { excerptOutcomes } from '../../../../src/report/model/behaviour/excerpts.js'

const room = { lines: 3, width: 60 }
const rows = (amount, changed = {}) =>
  Array.from({ length: amount }, (_, at) => changed[at + 1] ?? `row ${at + 1}`).join('\n')

test.each([
  [
    'short ones are whole',
    ['a\nb', 'a\nc'],
    [
      ['a', 'b'],
      ['a', 'c'],
    ],
  ],
  [
    'equal lines are left out',
    [rows(40), rows(40, { 7: 'x', 30: 'y' })],
    [
      ['line 7: row 7', 'line 30: row 30'],
      ['line 7: x', 'line 30: y'],
    ],
  ],
  ['an added line', [rows(9), rows(10)], [['(only the 9 lines in common)'], ['line 10: row 10']]],
  [
    'nothing in common',
    ['gone', rows(9)],
    [['gone'], ['line 1: row 1', 'line 2: row 2', '(and 7 more lines that differ)']],
  ],
  [
    'three options',
    [rows(9), rows(9, { 2: 'x' }), rows(9, { 8: 'y' })],
    [
      ['line 2: row 2', 'line 8: row 8'],
      ['line 2: x', 'line 8: row 8'],
      ['line 2: row 2', 'line 8: y'],
    ],
  ],
  ['what has no glyph', ['', 'a \n\u001b[31m\tb'], [['(no output)'], ['a·', '<U+001B>[31m⇥b']]],
])('%s', (_, outcomes, excerpts) => {
  expect(excerptOutcomes(outcomes, room)).toEqual(excerpts)
})

test.each(['"key": 0, ', '価格は同じ。'])('a long line of %j shows each place where it differs, and fits', (filler) => {
  const line = (first, second) => [filler.repeat(40), first, filler.repeat(40), second, filler.repeat(40)].join('')
  const [[before], [after]] = excerptOutcomes([line('A', 'B'), line('X', 'Y')], { lines: 3, width: 70 })
  expect(before).toMatch(/^….*A.*….*B/)
  expect(after).toMatch(/^….*X.*….*Y/)
  expect(Math.max(stringWidth(before), stringWidth(after))).toBeLessThanOrEqual(70)
})
