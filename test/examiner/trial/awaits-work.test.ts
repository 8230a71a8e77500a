import { expect, test } from 'vitest'
import { awaitsWork } from '../../../src/examiner/trial/awaits-work.js'

test.each([
  ["Error: Cannot find module '../cards.js'", true],
  ["SyntaxError: The requested module './lib.js' does not provide an export named 'two'", true],
  ["ModuleNotFoundError: No module named 'shop.vouchers'", true],
  ["ModuleNotFoundError: No module named 'giftcards'", true],
  ["ImportError: cannot import name 'Card' from 'shop'", true],
  ['./card_test.go:9:7: undefined: NewCard', true],
  ['/bin/sh: 1: ./bin/cards: not found', true],
  ["ModuleNotFoundError: No module named 'hypothesis'", false],
  ["Cannot find package 'chai' imported from test/a.js", false],
  ['SyntaxError: missing ) after argument list', false],
  ['IndentationError: unexpected indent', false],
  ['did not finish within 2m', false],
])('%s waits for the work: %s', (message, expected) => {
  expect(awaitsWork(message, 'Add a `giftcards` package', ['shop/__init__.py'])).toBe(expected)
})
