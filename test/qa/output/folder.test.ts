import { expect, test } from 'vitest'
import { OutFolder } from '../../../src/qa/output/folder.js'
import { makeFolder } from '../../support/files.js'

test('runs that start together write to folders of their own', () => {
  const root = makeFolder()
  const paths = [new OutFolder(root), new OutFolder(root)].map((out) => out.write('replay.json', ''))
  expect(paths).toEqual([`${root}/run-1/replay.json`, `${root}/run-2/replay.json`])
})
