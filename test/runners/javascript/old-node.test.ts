import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { nodeTest } from '../../../src/runners/javascript/node-test.js'
import { makeFolder } from '../../support/files.js'

test('node:test on a Node with no reporters cannot run, and blames no test', async () => {
  const root = makeFolder({ 'old.cjs': "Object.defineProperty(process.versions, 'node', { value: '16.20.2' })" })
  const exec = async ([, ...args]) => {
    const { status } = spawnSync(process.execPath, ['--require', `${root}/old.cjs`, ...args])
    return { code: status, ended: 'exited', stdout: '', stderr: '' }
  }
  const context = { root, repoRoot: root, scratch: makeFolder(), env: {}, exec }
  expect(await nodeTest.run(context, { args: [], env: {} }, { all: true, files: [] })).toEqual({
    kind: 'missing',
    message: expect.stringContaining('Node 18.15 or later'),
  })
})
