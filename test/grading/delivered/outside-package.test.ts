import { expect, test } from 'vitest'
import { whyOutsidePackage } from '../../../src/grading/delivered/outside-package.js'
import { packageInstructions } from '../../../src/plan/package-instructions.js'

function judge(instructions, changed) {
  const suites = ['apps/web', 'packages/ui'].map((dir) => ({ dir, required: true }))
  return whyOutsidePackage({ grading: { chain: { settings: { instructions } }, suites }, edits: { changed } })
}

test('a plan for one package asks a person about code that none of its suites covers', () => {
  const tested = ['apps/web/cart.ts', 'packages/ui/button.ts', 'docs/cart.md', 'package.json', 'pnpm-lock.yaml']
  expect(judge(packageInstructions('apps/web'), tested)).toBeUndefined()
  expect(judge(packageInstructions('apps/web'), [...tested, 'apps/api/cart.ts'])).toContain(
    'changed apps/api/cart.ts, outside',
  )
  expect(judge(undefined, ['apps/api/cart.ts'])).toBeUndefined()
})
