import assert from 'node:assert/strict'
import { test } from 'node:test'
import { redeem } from '@shop/pricing'

test('a small card pays a part', () => {
  assert.deepEqual(redeem(1000, 300), { dueCents: 700, balanceCents: 0 })
})

test('a large card keeps the rest', () => {
  assert.deepEqual(redeem(1000, 1500), { dueCents: 0, balanceCents: 500 })
})
