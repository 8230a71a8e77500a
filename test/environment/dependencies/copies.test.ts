import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { copyInto } from '../../../src/environment/dependencies/copies.js'
import { makeRepo } from '../../support/repo.js'

test.for(['utf8', 'utf16le'])('a copied .env in %s loses the variables that the plan sets', (encoding) => {
  const { top } = makeRepo({ a: '' })
  const [root, tree] = [join(top, 'checkout'), join(top, 'tree')]
  for (const folder of [root, tree]) mkdirSync(folder)
  const text = '\uFEFFDATABASE_URL=postgres://db.shop.com/live\r\nMODE=dev\r\n'
  writeFileSync(join(root, '.env'), text, encoding)
  copyInto({ root, copies: ['.env'], sealed: [], env: { DATABASE_URL: '$DB_URL' } }, tree)
  expect(readFileSync(join(tree, '.env'), 'utf8')).toBe('MODE=dev\n')
  expect(readFileSync(join(root, '.env'), encoding)).toBe(text)
})
