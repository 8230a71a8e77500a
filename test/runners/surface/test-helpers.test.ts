import picomatch from 'picomatch'
import { expect, test } from 'vitest'
import { findHelperSurface } from '../../../src/runners/surface/test-helpers.js'

async function frozenOf(tree, checkFiles = []) {
  const project = { files: Object.keys(tree), read: async (path) => tree[path] }
  const { tests } = await findHelperSurface(project, (path) => path.startsWith('test/'), checkFiles)
  return project.files.filter((path) => picomatch(tests, { dot: true })(path))
}

test.for([
  ['src/test-utils.ts', '', ''],
  ['src/testHelpers/make.ts', '', ''],
  ['shop/test_support.py', '', ''],
  ['src/helpers.ts', "import { expect } from 'vitest'", ''],
  ['internal/assert/equal.go', 'import "testing"', ''],
  ['golden/[id].json', '', 'read(`../golden/` + name)'],
  ['data/total.expected.txt', '', "read('../data/total.expected.txt')"],
  ['out/page.html', '', "await expect(page).toMatchFileSnapshot(\n'../out/page.html')"],
])('%s is there for the tests', async ([path, text, used]) => {
  expect(await frozenOf({ [path]: text, 'test/a.test.ts': used, 'src/app.ts': '' })).toEqual([path])
})

test.for([
  ['the product imports', { 'src/test-utils.ts': '', 'src/app.ts': "export * from './test-utils.js'" }],
  ['a Python module imports', { 'shop/test_support.py': '', 'shop/a.py': 'from . import (\n  b,\n  test_support,\n)' }],
  ['is published', { 'src/test-utils.ts': '', 'package.json': '{ "exports": { "./x": "./dist/test-utils.js" } }' }],
  ['imports nothing to test with', { 'src/utils.ts': 'export const one = 1' }],
  ['a library gives its users', { 'shop/testing.py': 'import pytest' }],
  ['the product reads', { 'golden/a.json': '', 'test/a.test.ts': "'golden'", 'app.go': '//go:embed golden/*' }],
  ['lies among code', { 'snapshots/a.json': '', 'snapshots/take.ts': '', 'test/a.test.ts': "'snapshots'" }],
  ['no test mentions', { 'golden/a.json': '', 'test/a.test.ts': '' }],
  ['is vendored', { 'vendor/x/testutil.go': '' }],
])('what %s stays the agent’s', async ([, tree]) => {
  expect(await frozenOf(tree)).toEqual([])
})

test('so does a helper that a check is a test of', async () => {
  const tree = { 'src/test-utils.ts': '', 'test/test-utils.test.ts': '' }
  expect(await frozenOf(tree)).toEqual(['src/test-utils.ts'])
  expect(await frozenOf(tree, ['test/test-utils.test.ts'])).toEqual([])
})
