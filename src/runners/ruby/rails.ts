import { join } from 'node:path'
import { isFile } from '../../support/index.js'
import type { ExecContext } from '../runner.js'

export function hasRails({ root }: ExecContext): boolean {
  return isFile(join(root, 'bin/rails'))
}

/** Makes the test database from the tree's schema. If that fails, so will the tests, and they say why. */
export async function prepareRailsDatabase(context: ExecContext): Promise<void> {
  const has = (path: string) => ['', 'test/dummy', 'spec/dummy'].some((app) => isFile(join(context.root, app, path)))
  if (!hasRails(context) || !(has('config/database.yml') || context.env.DATABASE_URL)) return
  const tasks = has('db/schema.rb') || has('db/structure.sql') ? ['db:test:prepare'] : ['db:create', 'db:migrate']
  await context.exec(['ruby', 'bin/rails', ...tasks], { env: { RAILS_ENV: 'test', DISABLE_SPRING: '1' } })
}
