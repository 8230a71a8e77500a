import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'

test("the exported task's verifier cannot reach the parser, which is a native module", () => {
  const verifier = readFileSync(new URL('../../../dist/verifier/main.mjs', import.meta.url), 'utf8')
  expect(verifier.includes('@ast-grep')).toBe(false)
})
