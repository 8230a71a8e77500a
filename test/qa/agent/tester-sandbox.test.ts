import { execFileSync } from 'node:child_process'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { createTesterPolicy, findSourceFolders } from '../../../src/qa/agent/tester-sandbox.js'
import { makeFolder } from '../../support/files.js'

test('the source is the whole repository, or the folder where there is none', async () => {
  const root = makeFolder({ 'web/app.js': '' })
  const web = join(root, 'web')
  expect(await findSourceFolders(web)).toEqual([web])
  execFileSync('git', ['init', '--quiet', root])
  expect(await findSourceFolders(web)).toContain(root)
})

test('of a hidden project, a tester sees only its own script or package', () => {
  const root = makeFolder({ 'tester.sh': '', 'node_modules/.bin/agent': '' })
  const lentTo = (command) => createTesterPolicy(command, [root], []).tools.filter((path) => path.startsWith(root))
  expect(createTesterPolicy('true', [root], []).hidden).toContain(root)
  expect(lentTo(`sh ${root}/tester.sh`)).toEqual([join(root, 'tester.sh')])
  expect(lentTo(`${root}/node_modules/.bin/agent -p`)).toContain(join(root, 'node_modules'))
})

test('hiding the current folder takes away neither the login, the system nor a temporary folder', () => {
  const top = makeFolder({ 'home/.profile': '', 'app/app.js': '' })
  vi.stubEnv('HOME', join(top, 'home'))
  onTestFinished(() => void vi.unstubAllEnvs())
  const { hidden, isolated } = createTesterPolicy('true', ['/', top, tmpdir()], [])
  expect(hidden).toContain(join(top, 'app'))
  expect(hidden.filter((path) => `${top}/home/`.startsWith(path))).toEqual([])
  expect(isolated).toBeDefined()
})
