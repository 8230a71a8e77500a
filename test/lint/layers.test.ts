import { execa } from 'execa'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'

const lint = (files) => execa(process.execPath, ['lint/layers.js', makeFolder(files)], { reject: false })

test('a folder may import its own files, packages, and the index of a lower layer', async () => {
  const { exitCode, stderr } = await lint({
    'engine/round/round.ts': "import { a } from '../loop.js'\nimport 'zod'\nimport { b } from '../../store/index.js'",
    'index.ts': "export { c } from './cli/index.js'\nexport { d } from './tools.js'",
  })
  expect(stderr).toBe('')
  expect(exitCode).toBe(0)
})

test.for([
  ['engine/loop.ts', "import { a } from '../store/git/store.js'", 'import it from store/index.js'],
  ['engine/loop.ts', "export type { A } from '../store/git/store.js'", 'import it from store/index.js'],
  ['index.ts', "await import('./store/git/store.js')", 'import it from store/index.js'],
  ['engine/loop.ts', "import type { A } from '../run/index.js'", 'only from lower layers'],
  ['engine/loop.ts', "import { a } from '../index.js'", 'only from lower layers'],
  ['qa/qa.ts', "type A = import('../audit/index.js').A", 'only from lower layers'],
  ['unlisted/page.ts', "import { a } from '../store/index.js'", 'add unlisted/ to the layers'],
])('%s may not say %s', async ([file, source, advice]) => {
  const { exitCode, stderr } = await lint({ [file]: source })
  expect(stderr).toContain(advice)
  expect(exitCode).toBe(1)
})
