import assert from 'node:assert/strict'
import { test } from 'node:test'
import { GiftCard } from '../src/gift-card.js'

test('pays nothing once expired', () => assert.equal(new GiftCard(500, new Date('2001-01-01')).spend(200), 0))

test('pays until then', () => assert.equal(new GiftCard(500, new Date('2999-01-01')).spend(200), 200))
