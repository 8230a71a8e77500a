import { expect, test } from 'vitest'
import { pathMatcher, testIdMatcher } from '../../src/test-environment/test-ids.js'

test.for([
  ['adds', 'cart.test.js > cart > adds', true],
  ['cart', 'cart.test.js > cart > adds', true],
  ['add', 'cart.test.js > cart > adds', false],
  ['test_add', 'test_cart.py::test_add[1-2]', true],
  ['TestAdd', 'cart::TestAdd/empty', true],
  ['GET /a', 'api.test.js > GET /a/b', false],
  ['cart > add*', 'cart.test.js > cart > adds', true],
  ['*.test.js', 'cart.test.js > cart > adds', false],
])('%s, as a name of the test %s: %s', ([pattern, id, expected]) => {
  expect(testIdMatcher([pattern])(id)).toBe(expected)
})

test.for([
  ['./test', 'test/a.js', true],
  ['test', 'tests/a.js', false],
  ['**/*.snap', '.hidden/a.snap', true],
  ['!a.js', 'b.js', false],
  ['**', '', false],
])('%s, as a pattern for the path "%s": %s', ([pattern, path, expected]) => {
  expect(pathMatcher([pattern])(path)).toBe(expected)
})
