import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import pg from 'pg'

const db = new pg.Pool({ connectionString: process.env.DATABASE_URL })
after(() => db.end())
const issue = (code, cents) => db.query('insert into gift_cards (code, balance_cents) values ($1, $2)', [code, cents])

test('codes are unique', async () => {
  await issue('ONCE', 100)
  await assert.rejects(issue('ONCE', 100), { code: '23505' })
})

test('a balance is never negative', async () => {
  await assert.rejects(issue('OWING', -1), { code: '23514' })
})

test('existing orders survive', async () => {
  assert.deepEqual((await db.query('select total_cents from orders where id = 1')).rows, [{ total_cents: 1200 }])
})
