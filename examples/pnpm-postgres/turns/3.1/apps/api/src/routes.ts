import { redeem, total } from '@shop/pricing'
import pg from 'pg'

const db = new pg.Pool({ connectionString: process.env.DATABASE_URL })

export const routes = {
  'GET /health': async () => [200, (await db.query('select true as ok')).rows[0]],

  async 'POST /cards'({ code, cents }) {
    await db.query('insert into gift_cards values ($1, $2)', [code, cents])
    return [201, { code }]
  },

  async 'POST /orders'({ lines, card }) {
    const totalCents = total(lines)
    const found = await db.query('select balance_cents from gift_cards where code = $1', [card])
    const { dueCents, balanceCents } = redeem(totalCents, found.rows[0]?.balance_cents ?? 0)
    await db.query('update gift_cards set balance_cents = $2 where code = $1', [card, balanceCents])
    const { rows } = await db.query('insert into orders values (default, $1, $2) returning id', [totalCents, card])
    return [201, { id: rows[0].id, totalCents, dueCents }]
  },
}
