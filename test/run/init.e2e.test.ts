import { expect, test } from 'vitest'
import { add, failed, makeRepo, nodeProject, nodeTests, put, statuses } from '../support/repo.js'

const backlog = '# Work\n\nUse no globals.\n\n- [x] Add one\n- [ ] Add two\n- [ ] Change one\n'

test('init then run catches a broken test, and the plan is never overwritten', async () => {
  const repo = makeRepo({ ...nodeProject, '.gitignore': '.env\n', '.env': 'A=1\n' })
  repo.write({ 'backlog.md': Buffer.from(`\ufeff${backlog.replaceAll('\n', '\r\n')}`, 'utf16le') })
  const read = await repo.tieoff('init', 'backlog.md')
  expect(read).toMatchObject(await repo.tieoff('validate', '--static'))
  expect(read).toMatchObject({
    leftOut: [{ reason: 'finished', lines: [5, 5] }],
    runners: ['node:test'],
    settings: { copy: ['.env'] },
  })
  const written = repo.read('CHAIN.md')
  expect(written).toContain('---\ncopy:\n  - .env\ninstructions: |-\n  Use no globals.\n---\n')
  expect(await repo.tieoff('init')).toMatchObject({ exitCode: 2, error: expect.stringContaining('never overwrites') })
  expect(repo.read('CHAIN.md')).toBe(written)

  repo.write({ 'backlog.md': '# Work\n\n- [ ] Change one\n- [ ] Add three (depends on 1)\n' })
  expect(await repo.tieoff('init', 'backlog.md')).toMatchObject({ added: ['4'], known: [{ ticket: '1', step: '3' }] })

  const summary = await repo.run({ 2: add('exports.two = 2'), 3: add('exports.one = 0') }, '--repairs', '0')
  expect(statuses(summary)).toEqual(['no-regressions', 'failed', 'blocked'])
  expect(failed(summary.steps[1])).toContain('suite: test/old.test.js > one is 1')
})

test('a plan from no backlog validates, but does not run', async () => {
  const repo = makeRepo(nodeProject)
  expect((await repo.start(['init'])).stdout).toMatch(/Tests: +node:test\n.*Next: edit CHAIN.md/s)
  expect((await repo.tieoff('validate', '--static')).exitCode).toBe(0)
  expect(await repo.run({})).toMatchObject({ exitCode: 2, error: expect.stringContaining('placeholder') })
  expect(repo.calls()).toEqual([])
})

test('a backlog runs directly, and resumes with the settings that it began with', async () => {
  const repo = makeRepo({ ...nodeProject, 'backlog.md': '- [ ] Add two\n' })
  const turns = { 1: add('exports.two = 2'), 2: add('exports.three = 3') }
  expect(statuses(await repo.run(turns, 'backlog.md'))).toEqual(['no-regressions'])
  repo.write({
    'backlog.md': '- [ ] Add two\n- [ ] Add three\n',
    'package.json': '{ "scripts": { "test": "node --test", "lint": "false" } }',
  })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['no-regressions', 'no-regressions'])
  expect(repo.logged('2.1')).toMatch(/^Add three\n\n---\n/)
})

test('faults are told by the lines of the file that was given', async () => {
  const repo = makeRepo({
    'cycle.md': '# Work\n\n1. A (after 2)\n2. B (after 1)\n',
    'broken.md': '| # | Thing | Check |\n|---|---|---|\n| 1 | Pay | `true` |\n\n## Step 1\n- a\n',
  })
  const problemsOf = async (file) => (await repo.tieoff('validate', '--static', file)).problems
  expect(await problemsOf('cycle.md')).toMatchObject([{ line: 3, message: expect.stringContaining('cycle') }])
  expect(await problemsOf('broken.md')).toContainEqual(
    expect.objectContaining({ line: 1, message: expect.stringContaining('no "Request" column') }),
  )
  expect((await repo.tieoff('init', 'broken.md')).exitCode).toBe(2)
})

test('a test that was red already fails no step, but a new red test or a lint error beside it does', async () => {
  const repo = makeRepo({
    ...nodeProject,
    'package.json': '{ "scripts": { "test": "node --test && node lint.js" } }',
    'lint.js': "process.exit(Number(require('fs').existsSync('untidy')))",
    'test/red.test.js': nodeTests({ 'one is 7': ['lib.one', 7] }),
    'backlog.csv': 'Title\nAdd two\nAdd a red test\nBe untidy\n',
  })
  const turns = {
    1: add('exports.two = 2'),
    2: put('test/new.test.js', nodeTests({ no: ['1', 2] })),
    3: 'touch untidy',
  }
  const summary = await repo.run(turns, 'backlog.csv', '--repairs', '0')
  expect(summary.steps.map(failed)).toEqual([[], ['suite: test/new.test.js > no'], ['suite: node:test']])
  expect(summary.steps[2].failures[0].message).toContain('node lint.js')
})
