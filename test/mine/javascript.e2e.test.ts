import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Journal } from '../../src/store/journal/journal.js'
import { removePath } from '../../src/support/paths.js'
import { append, jsonIn, makeHistory, swap } from '../support/history.js'
import { add, nodeProject, nodeTests } from '../support/repo.js'

const manifest = (more) =>
  `${JSON.stringify({ name: 'shop', scripts: { test: 'eslint . && node --test' }, ...more })}\n`
const tests = (cases) => nodeTests({ 'one is 1': ['lib.one', 1], ...cases })

function history() {
  const repo = makeHistory({
    'package.json': manifest({ scripts: { test: 'mocha' } }),
    'lib.js': 'exports.one = 1\n',
    'test/lib.test.js': "it('loads', () => require('../lib.js'))\n",
  })
  const { commit } = repo
  commit('older', 'Check more', { 'test/lib.test.js': append("it('loads again', () => require('../lib.js'))\n") })
  commit('runner', 'Move to node:test', {
    'package.json': manifest(),

    'test/lib.test.js': `require('a-package-that-is-gone')\n${tests({})}`,
  })
  commit('sound', 'Drop a dependency', { 'test/lib.test.js': tests({}) })
  commit('two', 'Add two', {
    'lib.js': append('exports.two = 2\n'),
    'test/lib.test.js': tests({ 'two is 2': ['lib.two', 2] }),
  })
  commit('four', 'Add four', {
    'package.json': manifest({ devDependencies: { 'is-number': '^7.0.0', eslint: '*' } }),
    'lib.js': append('exports.four = exports.two * 2\n'),
    'test/four.test.js': nodeTests({
      'four is 4': ['lib.four', 4],
      'is a number': ["require('is-number')(lib.one)", true],
    }),
  })
  commit('ten', 'Count in tens', {
    'lib.js': swap('one = 1', 'one = 10'),
    'test/lib.test.js': swap('lib.one, 1', 'lib.one, 10'),
  })
  commit('undone', 'Count in ones again', {
    'lib.js': swap('one = 10', 'one = 1'),
    'test/lib.test.js': swap('lib.one, 10', 'lib.one, 1'),
  })
  return repo
}

test('a mined chain can be moved, edited and run under every policy', { timeout: 900_000 }, async () => {
  const repo = history()
  const mined = await repo.mine()
  expect(mined.exitCode, mined.stderr).toBe(0)
  const [chain] = mined.chains
  const reasons = Object.fromEntries(mined.dropped.map(({ commit, reason }) => [repo.nameOf(commit), reason]))
  expect(chain.steps.map(({ commit, dependsOnEarlier }) => [repo.nameOf(commit), dependsOnEarlier])).toEqual([
    ['two', false],
    ['four', true],
    ['ten', false],
  ])
  expect(chain.dependence).toBe(0.333)
  expect(reasons.runner).toContain('changes the test runner')
  expect(reasons.undone).toContain('doing nothing passes it')
  expect(mined.stderr).toContain('gave 1 chain of 3 steps, where 20 were wanted')
  expect(jsonIn(chain.path, 'provenance.json').environment).toMatchObject({
    isPinned: true,
    versions: ['is-number@7.0.0'],
  })

  // Again: no test runs, and an edit survives.
  const plan = join(chain.path, 'CHAIN.md')
  writeFileSync(plan, readFileSync(plan, 'utf8').replace('Add two', 'Add a pair'))
  const again = await repo.mine()
  expect(again.repositories[0].profile).toEqual({})
  expect(again.chains).toEqual(mined.chains)

  // A writer that names too little and too much is put right.
  const writer = 'grep -q exports change.patch && test -f before/lib.js && echo "Extend the library (#7)." > REQUEST.md'
  const [written] = (await repo.mine('--writer-cmd', writer)).chains
  expect(written.path).not.toBe(chain.path)
  expect(written.steps[0]).toMatchObject({
    writer: 'a command',
    request: expect.stringMatching(/^Extend the library\.\n.*`exports\.two`/s),
  })
  expect(written.steps[2].request).toMatch(/No longer: .*lib\.one, 1\).*Now: .*lib\.one, 10/)

  const moved = join(repo.top, 'elsewhere/chain')
  cpSync(chain.path, moved, { recursive: true })
  for (const gone of [repo.root, repo.out]) removePath(gone)
  const run = async (...args) => {
    const { stdout, stderr, exitCode } = await repo.start([...args, '--json'], { cwd: repo.top })
    expect(exitCode, stderr).toBe(0)
    return JSON.parse(stdout)
  }
  const checked = await run('validate', '--static', join(moved, 'CHAIN.md'))
  expect(checked.steps[0].request).toMatch(/^Add a pair/)
  expect(checked.writers).toEqual({ 1: 'composed, then edited', 2: 'composed', 3: 'composed' })

  // An agent that skips the second request, and does the others in its own way.
  const agent = repo.agent({ 1: add('exports.two = 1 + 1'), 3: add('exports.one = 10') })
  const out = join(repo.top, 'bench')
  await run(
    'bench',
    moved,
    '--agent-cmd',
    agent,
    '--arm',
    'alone',
    '--arm',
    'gated:0',
    '--arm',
    'reference',
    '--out',
    out,
  )
  const failures = jsonIn(out, 'benchmark.json').attempts.map(({ id, arm }) => {
    const graded = new Journal(join(out, 'attempts', id, 'journal.jsonl')).events.filter(
      ({ type }) => type === 'graded',
    )
    return [
      arm,
      graded.map(({ verdict }) =>
        verdict.failures.map(({ step, test, inherited }) => `${step}: ${test}${inherited ? ', inherited' : ''}`),
      ),
    ]
  })
  const four = '2: test/four.test.js > four is 4'
  expect(Object.fromEntries(failures)).toEqual({
    alone: [[], [four], [`${four}, inherited`]],
    'gated:0': [[], [four]],
    reference: [[], [four], []],
  })
})

test('tests that exercise an installed copy are refused, as is an environment that does not build', async () => {
  const repo = makeHistory({ ...nodeProject, 'test/old.test.js': nodeTests({ 'one is 1': ['lib.one', 1] }, 'shop') })
  repo.commit('two', 'Add two', { 'lib.js': append('exports.two = 2\n'), 'test/old.test.js': append('\n') })
  const setup = 'mkdir node_modules && echo "exports.one = 1" > node_modules/shop.js'
  const copied = await repo.tieoff('mine', `file://${repo.root}`, '--out', repo.out, '--setup', setup)
  expect(copied).toMatchObject({ exitCode: 4, error: expect.stringContaining('some other copy') })
  const broken = await repo.mine('--setup', 'echo no such package >&2; false')
  expect(broken).toMatchObject({ exitCode: 4, error: expect.stringMatching(/No environment.*no such package/s) })
})

test('a shallow clone, a folder that is no repository and a wrong address are explained', async () => {
  const repo = makeHistory(nodeProject)
  repo.commit('two', 'Add two', { 'lib.js': append('exports.two = 2\n') })
  repo.git('clone', '-q', '--depth=1', `file://${repo.root}`, '../shallow')
  const shallow = await repo.tieoff('mine', '../shallow', '--out', repo.out)
  expect(shallow).toMatchObject({ exitCode: 1, chains: [], stderr: expect.stringContaining('git fetch --unshallow') })
  const plain = await repo.tieoff('mine', repo.home, '--out', repo.out)
  expect(plain).toMatchObject({ exitCode: 2, error: expect.stringContaining('not a git repository') })
  const absent = await repo.tieoff('mine', `file://${repo.top}/absent`, '--out', repo.out)
  expect(absent).toMatchObject({ exitCode: 4, error: expect.stringContaining('Could not fetch') })
})
