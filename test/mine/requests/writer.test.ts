import { expect, test } from 'vitest'
import { askWriter } from '../../../src/mine/requests/writer.js'

test.for([
  ['as it is', 'Add a cart.'],
  ['in the wrapper of an earlier tieoff', { format: 1, value: 'Add a cart.' }],
])('a request that was cached %s is not paid for again', async ([, entry]) => {
  const cache = { getOrCompute: (_key, schema, write) => schema.safeParse(entry).data ?? write() }
  const span = { base: { id: 'a' }, end: { id: 'b' }, failToPass: [] }
  expect(await askWriter({ cache }, { key: 'writer' }, span, '')).toBe('Add a cart.')
})
