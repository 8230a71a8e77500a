import { expect, test } from 'vitest'
import { clip, clipStart, codeSpan, someOf } from '../../src/support/text.js'

test('shortened text keeps no half of a character', () => {
  expect(clip('a😀😀', 3)).toBe('a…')
  expect(clip('a😀😀', 4)).toBe('a😀…')
  expect(clipStart('😀😀a', 3)).toBe('…a')
})

test('a code span outlasts the backticks in it', () => {
  expect(codeSpan('a')).toBe('`a`')
  expect(codeSpan('a ``b`` c')).toBe('``` a ``b`` c ```')
})

test('a long list names its first items, and counts the rest', () => {
  expect(someOf(['a', 'b'], 2)).toBe('a, b')
  expect(someOf(['a', 'b', 'c', 'd'], 2)).toBe('a, b and 2 more')
})
