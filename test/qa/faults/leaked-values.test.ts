import { describe, expect, test } from 'vitest'
import { leakedValueFaults, sourceWords } from '../../../src/qa/faults/leaked-values.js'

describe('a word such as "undefined"', () => {
  /** `source` is what the server sent, which by default is the line itself. */
  const isBug = (line, { source = `<p>${line}</p>`, text = line, ...place } = {}) =>
    leakedValueFaults([{ line, shape: 'p', row: '', isQuoted: false, isTerm: false, ...place }], {
      text,
      sources: sourceWords(source),
    }).some(({ doubt }) => !doubt)

  test.each([
    'Total: $NaN',
    'Origin: undefined',
    'Hello, undefined!',
    'NaN% done',
    'NaN days ago',
    'Posted by undefined',
    'Last seen by undefined in March.',
    'You have undefined new messages',
    'undefined',
    'Tags: [object Object]',
    'Due: Invalid Date',
    'Page 1 of NaN',
  ])('is a bug in the place of a value: %s', (line) => expect(isBug(line)).toBe(true))

  test.each([
    'The behaviour is undefined.',
    'Avoid undefined behaviour',
    'undefined behaviour is the cause of many crashes',
    'What does NaN mean?',
    'Warning: undefined terms are ignored in the search',
    'It printed "undefined" again',
    'NaNoWriMo starts in November',
    'Undefined',
    'Why does my page show [object Object]?',
  ])('is no bug in a sentence: %s', (line) => expect(isBug(line)).toBe(false))

  test('is no bug in code, as a heading, or on a page about programming', () => {
    expect(isBug('Result: undefined', { isQuoted: true })).toBe(false)
    expect(isBug('undefined', { isTerm: true })).toBe(false)
    expect(isBug('Returns: undefined', { text: 'JavaScript: typeof\nReturns: undefined' })).toBe(false)
  })

  test('is a bug in any sentence if a script put it there, and not if it came as data', () => {
    const line = 'Your order of undefined is on its way'
    expect(isBug(line, { source: "text = 'Your order of ' + name + ' is on its way'" })).toBe(true)
    expect(isBug(line, { source: "help = 'It is never <code>undefined</code>.'" })).toBe(true)
    expect(isBug(line, { source: JSON.stringify({ line }) })).toBe(false)
    expect(isBug(line, { source: '{"name":"undefined"}' })).toBe(false)
  })
})

test('a leaked value names the sentences beside it that a replay must not take for it', () => {
  const lines = ['Last seen by undefined in March.', 'Her age is undefined in our records.']
  const places = lines.map((line) => ({ line, shape: 'p', row: '' }))
  const faults = leakedValueFaults(places, { text: lines.join('\n'), sources: sourceWords(lines.join(' ')) })
  expect(faults.map(({ except }) => except)).toEqual([[lines[1]], undefined])
})
