import assert from 'node:assert/strict'
import { test } from 'node:test'

const post = (path, body) => fetch(process.env.API_URL + path, { method: 'POST', body: JSON.stringify(body) })
const dueWith = async (card) => {
  const response = await post('/orders', { lines: [{ cents: 400, quantity: 1 }], card })
  return (await response.json()).dueCents
}

test('a card pays until it is empty', async () => {
  assert.equal((await post('/cards', { code: 'A', cents: 500 })).status, 201)
  assert.deepEqual([await dueWith('A'), await dueWith('A'), await dueWith('A')], [0, 300, 400])
})
