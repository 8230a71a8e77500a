import { expect, test } from 'vitest'
import { createApp, readQaInput } from '../../src/qa/inputs.js'

test.each([
  ['100%', '100%'],
  ['a%20b', 'a b'],
])('the password %s in an address is %j', (typed, password) => {
  expect(createApp(`http://ann:${typed}@a.test/`, {})).toMatchObject({ url: 'http://a.test/', user: 'ann', password })
})

test('a file with no end is refused', () => {
  expect(() => readQaInput('/dev/zero', 'a text file')).toThrow(/larger than 10 MB.*Name a text file/)
})
