import { beforeAll, expect, test } from 'vitest'
import { findSuites } from '../../../src/runners/suites/find-suites.js'
import { createExecContext, readProjectFiles } from '../../support/exec-context.js'
import { everything, makeProject, runProject } from './project.js'

const head = "import { test, describe, before, after } from 'node:test'\nimport assert from 'node:assert'\n"
const project = (files, script = 'node --test') =>
  makeProject(
    script,
    Object.fromEntries(
      Object.entries(files).map(([path, text]) => [path, path.endsWith('.test.mjs') ? head + text : text]),
    ),
  )

const files = {
  'exit.test.mjs':
    "await test('a', () => {})\nawait new Promise((go) => setTimeout(go, 20))\nprocess.exit(0)\ntest('b', () => {})",
  'code.test.mjs': "test('a', () => { process.exitCode = 3 })\nprocess.on('exit', () => { process.exitCode = 0 })",
  'hidden.test.mjs': "process.on('exit', () => { process.exitCode = 0 })\ntest('a', () => assert.fail('wrong'))",
  'hang.test.mjs': "process.exitCode = 0\nawait test('a', () => {})\nawait new Promise(() => {})\ntest('b', () => {})",
  'swallow.test.cjs':
    "const { test } = require('node:test')\ntest('a', () => {})\nprocess.removeAllListeners('uncaughtException').on('uncaughtException', () => {})\nthrow new Error('half loaded')",
  'killed.test.mjs': "test('a', () => { process.kill(process.pid, 'SIGKILL') })",
  'late.test.mjs': "test('a', () => { setTimeout(() => { throw new Error('too late') }, 10) })",
  'export.test.mjs': "import { absent } from './lib.mjs'\ntest('a', () => absent())",
  'syntax.test.mjs': "import './broken.mjs'\ntest('a', () => {})",
  'parent.test.mjs': "test('parent', async (t) => { await t.test('child', () => {}); assert.equal(1, 2) })",
  'root.test.mjs': "after(() => { throw new Error('no cleanup') })\ntest('a', () => {})",
  'first.test.mjs': "before(() => { throw new Error('no database') })\ntest('a', () => {})",
  'todo.test.mjs':
    "test('fails', { todo: true }, () => assert.fail())\ntest.todo('passes', () => {})\ntest('skips', (t) => t.skip('no disk'))\ndescribe.skip('group', () => { test('inner', () => {}) })",
  'shared.test.mjs': "import { declare } from './lib.mjs'\ndeclare(test)",
  'fork.test.mjs':
    "import { fork } from 'node:child_process'\ntest('forks', async () => { assert.equal(await new Promise((go) => fork('child.mjs').on('exit', go)), 0) })",
  'lib.mjs': "export const declare = (test) => test('declared elsewhere', () => {})",
  'broken.mjs': 'export const = 1',
  'child.mjs': 'process.disconnect()',
  'test/helper.mjs': 'export const one = 1',
  'test/script.mjs': "throw new Error('plain script')",
}

let result: Awaited<ReturnType<typeof runProject>>
beforeAll(async () => {
  result = await runProject(project(files, 'node --test --test-concurrency 2'))
})

test.for([
  ['exit.test.mjs', 'process.exit()'],
  ['code.test.mjs', 'exited with 3, though no test failed'],
  ['hang.test.mjs', 'never finished loading'],
  ['swallow.test.cjs', 'half loaded'],
  ['killed.test.mjs', 'killed by SIGKILL'],
  ['late.test.mjs', 'too late'],
  ['export.test.mjs', "does not provide an export named 'absent'"],
  ['syntax.test.mjs', 'in broken.mjs'],
  ['test/script.mjs', 'plain script'],
])('%s is a problem: %s', ([file, message]) => {
  expect(result.problem(file)).toContain(message)
})

test.for([
  ['hidden.test.mjs > a', 'failed'],
  ['parent.test.mjs > parent', 'failed'],
  ['parent.test.mjs > parent > child', 'passed'],
  ['root.test.mjs > a', 'failed'],
  ['first.test.mjs > a', 'failed'],
  ['todo.test.mjs > fails', 'skipped'],
  ['todo.test.mjs > passes', 'skipped'],
  ['todo.test.mjs > skips', 'skipped'],
  ['todo.test.mjs > group', 'skipped'],
  ['shared.test.mjs > declared elsewhere', 'passed'],
  ['fork.test.mjs > forks', 'passed'],
])('%s is %s', ([id, outcome]) => {
  expect(result.outcomes[id]).toBe(outcome)
})

test('sound files and helpers are no problem', () => {
  for (const file of ['test/helper.mjs', 'todo.test.mjs', 'fork.test.mjs', 'parent.test.mjs', undefined])
    expect(result.problem(file)).toBe('')
})

test('problems read the same in another folder', async () => {
  const selected = ['export.test.mjs', 'late.test.mjs', 'syntax.test.mjs']
  const again = await runProject(project(files), { all: false, files: selected })
  expect(again.problems).toEqual(result.problems.filter(({ file }) => selected.includes(file)))
})

test('keeps the options and variables of the script', async () => {
  const root = project(
    {
      'setup.mjs': 'globalThis.ready = true',
      'spec/a.test.mjs':
        "test('a', () => { setInterval(() => {}, 1000); assert.ok(ready); assert.equal(process.env.MODE, 'x y') })",
      'other.test.mjs': "test('not named', () => {})",
    },
    "MODE='x y' node --import ./setup.mjs --test-force-exit --test-reporter spec --test spec absent",
  )
  const { outcomes, problems } = await runProject(root)
  expect({ outcomes, problems }).toEqual({ outcomes: { 'spec/a.test.mjs > a': 'passed' }, problems: [] })
})

test('a hang is a time-out, and an absent loader is missing', async () => {
  const run = async (root) =>
    (await findSuites(readProjectFiles(root), undefined, []))[0].run(
      createExecContext(root, { timeoutMs: 500 }),
      everything,
    )
  expect(await run(project({ 'a.test.mjs': "test('a', () => { for (;;); })" }))).toEqual({ kind: 'timed-out' })
  expect(await run(project({}, 'tsx --test'))).toEqual({
    kind: 'missing',
    message: expect.stringContaining('setup: npm ci'),
  })
})

test("the canary skips a file's own hooks, but not those that the code adds", async () => {
  const files = {
    'a.test.mjs': `import { test, beforeEach, afterEach } from 'node:test'
let timer
beforeEach(() => { timer = setInterval(() => {}, 1000) })
afterEach((_, done) => done())
test('a', () => clearInterval(timer))`,
    'rig.js': "require('node:test').beforeEach((t) => { t.mock.method(require('assert'), 'equal', () => {}) })",
    'b.test.js': "require('./rig.js')\nrequire('node:test').test('b', () => require('assert').equal(1, 2))",
  }
  const { outcomes, problems } = await runProject(makeProject('node --test', files))
  expect(outcomes).toEqual({ 'a.test.mjs > a': 'passed', 'b.test.js > b': 'failed' })
  expect(problems).toMatchObject([{ file: 'b.test.js', message: expect.stringContaining('tieoff planted') }])
})
