import assert from 'node:assert/strict'
import { test } from 'node:test'

test('an order is placed', async () => {
  const body = JSON.stringify({ lines: [{ cents: 400, quantity: 2 }] })
  const response = await fetch(`${process.env.API_URL}/orders`, { method: 'POST', body })
  assert.equal(response.status, 201)
  assert.equal((await response.json()).totalCents, 800)
})
