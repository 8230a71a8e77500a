import { total } from '@shop/pricing'
import pg from 'pg'

const db = new pg.Pool({ connectionString: process.env.DATABASE_URL })

export const routes = {
  'GET /health': async () => [200, (await db.query('select true as ok')).rows[0]],

  async 'POST /orders'({ lines }) {
    const totalCents = total(lines)
    const { rows } = await db.query('insert into orders (total_cents) values ($1) returning id', [totalCents])
    return [201, { id: rows[0].id, totalCents }]
  },
}
