import { expect, test } from 'vitest'
import { normaliseTests } from '../../../src/support/syntax/normalised-tests.js'

const bodies = (source) => normaliseTests('test_page.py', source).tests

test('a reworded docstring leaves a test as it was', () => {
  const source = (words) => `def test_page():\n    """${words}"""\n    assert page() == {"a": 1}\n`
  expect(bodies(source('Shows it.'))).toEqual(bodies(source('Draws it.')))
})

test.for([
  [
    'a dictionary',
    (text) => `def test_page():\n    assert page() == {\n        "body":\n            """${text}"""\n    }\n`,
  ],
  ['a call', (text) => `def test_page():\n    check(  # expected:\n        """${text}"""\n    )\n`],
])('a long string that follows a colon in %s is part of the test', ([, source]) => {
  expect(bodies(source('Paid'))).not.toEqual(bodies(source('Refused')))
})
