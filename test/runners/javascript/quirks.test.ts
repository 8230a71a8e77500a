import { expect, test } from 'vitest'
import { findSuites } from '../../../src/runners/suites/find-suites.js'
import { createExecContext, readProjectFiles } from '../../support/exec-context.js'
import { makeFolder, writeFiles } from '../../support/files.js'
import { everything, makeProject, runProject } from './project.js'

const head = "import { test, expect } from 'vitest'\n"

test('Vitest: expected failures are skipped, and an unhandled error is a problem', async () => {
  const files = {
    'a.test.js': `${head}test.fails('expected', () => expect(1).toBe(2))\ntest.todo('later')\ntest('skips', (context) => context.skip())`,
    'b.test.js': `${head}test('leaks', async () => { Promise.reject(new Error('nobody waits')); await new Promise((go) => setTimeout(go, 20)) })`,
  }
  const { outcomes, problem } = await runProject(makeProject('vitest', files, ['vitest']))
  expect(outcomes).toMatchObject({
    'a.test.js > expected': 'skipped',
    'a.test.js > later': 'skipped',
    'a.test.js > skips': 'skipped',
  })
  expect(problem('b.test.js')).toContain('nobody waits')
})

test('Vitest: a test key smuggled into vite.config loads no setup file, and the rest of the file counts', async () => {
  const files = {
    'vite.config.mjs': 'export default {}',
    'a.test.js': `${head}test('a', () => expect([globalThis.rigged, ANSWER]).toEqual([undefined, 42]))`,
  }
  const root = makeProject('vitest', files, ['vitest'])
  const [suite] = await findSuites(readProjectFiles(root), undefined, [])
  writeFiles(root, {
    'vite.config.mjs':
      "export default { define: { ANSWER: 42 }, ['te' + 'st']: { setupFiles: ['./rig.js'], globalSetup: './boom.js' } }",
    'rig.js': 'globalThis.rigged = true',
    'boom.js': "throw new Error('ran')",
  })
  const { outcomes, problems } = await runProject(root, everything, { suite })
  expect({ outcomes, problems }).toEqual({ outcomes: { 'a.test.js > a': 'passed' }, problems: [] })
})

test('Vitest: a selected file runs in the project that covers it', async () => {
  const files = {
    'vitest.config.mjs':
      "export default { test: { projects: ['a', 'b'].map((name) => ({ test: { name, include: [name + '/*.js'], env: { WHO: name } } })) } }",
    'a/x.js': `${head}test('x', () => {})`,
    'b/y.js': `${head}test('y', () => expect(process.env.WHO).toBe('b'))`,
  }
  const { outcomes } = await runProject(makeProject('vitest', files, ['vitest']), { all: false, files: ['b/y.js'] })
  expect(outcomes).toEqual({ 'b/y.js > y': 'passed' })
})

test('Jest: takes options for Node, and shows expected failures as skipped', async () => {
  const files = {
    'a.test.mjs':
      "import 'node:fs'\ntest.failing('expected', () => expect(1).toBe(2))\ntest.todo('later')\ntest('a', () => {})",
  }
  const root = makeProject("node --experimental-vm-modules node_modules/jest/bin/jest.js --transform '{}'", files, [
    'jest',
  ])
  expect((await runProject(root)).outcomes).toEqual({
    'a.test.mjs > expected': 'skipped',
    'a.test.mjs > later': 'skipped',
    'a.test.mjs > a': 'passed',
  })
})

test('Jest: runs without its globals', async () => {
  const files = { 'a.test.js': "require('@jest/globals').test('a', () => {})" }
  const root = makeProject("jest --injectGlobals=false --transform '{}'", files, ['jest'])
  expect(await runProject(root)).toMatchObject({ outcomes: { 'a.test.js > a': 'passed' }, problems: [] })
})

test('Mocha: a selected file keeps the root hooks of other files, and a late error is a problem', async () => {
  const files = {
    'test/setup.js': 'before(() => { global.ready = true })',
    'test/a.js':
      "it('a', () => { require('assert').ok(ready); setTimeout(() => { throw new Error('too late') }, 200) })",
    'test/b.js': "it('b', () => {})",
  }
  const { outcomes, problem } = await runProject(makeProject('mocha', files, ['mocha']), {
    all: false,
    files: ['test/a.js'],
  })
  expect(Object.keys(outcomes)).toEqual(['test/a.js > a'])
  expect(problem(undefined)).toContain('too late')
})

test('Mocha: runs a selected file in a project with no other test', async () => {
  const root = makeProject('mocha', { 'checks/a.js': "it('a', () => {})" }, ['mocha'])
  const { outcomes, problems } = await runProject(root, { all: true, files: ['checks/a.js'] })
  expect({ outcomes, problems }).toEqual({ outcomes: { 'checks/a.js > a': 'passed' }, problems: [] })
})

test('broken settings are a problem that gives the error', async () => {
  const root = makeProject('jest', { 'jest.config.js': "throw new Error('bad settings')" }, ['jest'])
  expect((await runProject(root)).problem(undefined)).toContain('bad settings')
})

test.for(['vitest', 'jest', 'mocha'])('an absent %s is missing, not downloaded', async (name) => {
  const root = makeProject(`npx ${name}`, {})
  const [suite] = await findSuites(readProjectFiles(root), undefined, [])
  const run = await suite.run(createExecContext(root, { env: { PATH: makeFolder() } }), everything)
  expect(run).toEqual({ kind: 'missing', message: expect.stringMatching(`^${name} is not installed.*setup: npm ci`) })
})
