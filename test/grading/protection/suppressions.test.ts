import { expect, test } from 'vitest'
import { withoutNewSuppressions } from '../../../src/grading/protection/suppressions.js'
import { Store } from '../../../src/store/git/store.js'
import { makeFolder } from '../../support/files.js'

const wrongCall = (title) => `test('${title}', () => {\n  // @ts-expect-error\n  ${title}(1)\n})\n`
const old = "test('sum', () => {\n  sum(1)\n})\n"

test.for([
  ['stays in a new test', 'a.test.ts', old + wrongCall('tax'), true],
  ['stays in a new file of tests', 'b.test.ts', wrongCall('tax'), true],
  ['is taken out of an old test', 'a.test.ts', wrongCall('sum'), false],
  ['is taken out of the product', 'a.ts', wrongCall('tax'), false],
])('a new @ts-expect-error %s', async ([, path, text, stays]) => {
  const store = new Store(makeFolder({}))
  const frozen = new Map([['a.test.ts', await store.add(old)]])
  const files = new Map([...frozen, [path, await store.add(text)]])
  const cleaned = await withoutNewSuppressions(store, { files, frozen }, () => '')
  expect(cleaned.get(path) === files.get(path)).toBe(stays)
})
