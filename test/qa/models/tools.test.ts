import { expect, test } from 'vitest'
import { resolveAssertion } from '../../../src/qa/models/tools.js'

test('a tester cannot assert a blank, which every page shows', async () => {
  await expect(resolveAssertion({}, { that: 'shows', text: ' ' })).rejects.toThrow('"shows" needs text')
})
