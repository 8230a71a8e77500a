import assert from 'node:assert/strict'
import { test } from 'node:test'
import { total } from '@shop/pricing'

test('a total counts quantities', () => {
  assert.equal(total([{ cents: 250, quantity: 2 }]), 500)
})
