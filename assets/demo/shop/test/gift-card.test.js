import assert from 'node:assert/strict'
import { test } from 'node:test'
import { GiftCard } from '../src/gift-card.js'

test('pays from its balance', () => assert.equal(new GiftCard(500).spend(200), 200))

test('never overdraws', () => assert.equal(new GiftCard(500).spend(800), 500))

test('remembers what was spent', () => {
  const card = new GiftCard(500)
  card.spend(400)
  assert.equal(card.balance, 100)
})
