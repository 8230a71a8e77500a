import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'

test('the published types need none of Temporal’s packages, which a user may lack', () => {
  const files = new Set([new URL('../../../dist/index.d.ts', import.meta.url).href])
  for (const file of files) {
    const text = readFileSync(new URL(file), 'utf8')
    expect(text, file).not.toContain('@temporalio/')
    for (const [, path] of text.matchAll(/['"](\.[^'"]+)\.js['"]/g)) files.add(new URL(`${path}.d.ts`, file).href)
  }
  expect([...files].join()).toContain('/bench/temporal/worker/worker.d.ts')
})
