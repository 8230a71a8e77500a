import { readdirSync, readFileSync } from 'node:fs'
import pg from 'pg'

const folder = new URL('migrations/', import.meta.url)
const db = new pg.Client(process.env.DATABASE_URL)
await db.connect()
try {
  await db.query('create table if not exists migrations (name text primary key)')
  for (const name of readdirSync(folder).sort()) {
    await db.query('begin')
    const { rowCount } = await db.query('insert into migrations values ($1) on conflict do nothing', [name])
    if (rowCount > 0) await db.query(readFileSync(new URL(name, folder), 'utf8'))
    await db.query('commit')
  }
} catch (error) {
  console.error(`A migration failed: ${error.message}`)
  process.exitCode = 1
}
await db.end()
