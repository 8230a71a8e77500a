import assert from 'node:assert/strict'
import { test } from 'node:test'
import { total } from '../src/total.js'

test('adds up the prices', () => assert.equal(total([250, 100]), 350))
