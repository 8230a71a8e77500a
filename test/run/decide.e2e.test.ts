import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeFiles } from '../support/files.js'
import { has, make, makeRepo, plan, statuses } from '../support/repo.js'

const withPerson = {
  'CHAIN.md': plan([
    ['Make a', '-', 'No', 'Look at it'],
    ['Make b', '1', 'No', has('b')],
    ['Make c', '-', 'No', has('c')],
  ]),
}

test('a person check waits; approved work is reapplied to the tip and its dependents go on', async () => {
  const repo = makeRepo(withPerson)
  const run = await repo.run({ 1: make('a'), 2: make('b'), 3: make('c') })
  expect(run).toMatchObject({ exitCode: 3, outcome: 'waiting' })
  expect(statuses(run)).toEqual(['waiting', 'blocked', 'verified'])
  expect(repo.filesOn(run.branch)).toEqual(['CHAIN.md', 'c'])
  expect(readFileSync(join((await repo.tieoff('open', '1')).path, 'a'), 'utf8')).toBe('a\n')
  expect(await repo.tieoff('approve', '3')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('not waiting'),
  })
  expect(await repo.tieoff('approve', '9')).toMatchObject({ exitCode: 2, error: expect.stringContaining('1, 2, 3') })
  expect((await repo.tieoff('approve', '1')).exitCode).toBe(0)
  const resumed = await repo.tieoff('resume')
  expect(statuses(resumed)).toEqual(['verified', 'verified', 'verified'])
  expect(repo.calls()).toEqual(['1.1', '3.1', '2.1'])
  expect(repo.subjects(run.branch)).toEqual(['Make c', 'Make a', 'Make b'])
})

test('approved work is still graded in full', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'No', 'Look at it'],
      ['Make c', '-', 'No', `${has('c')}<br>\`test ! -e a\``],
    ]),
  })
  await repo.run({ 1: make('a'), 2: make('c') }, '--repairs', '0')
  await repo.tieoff('approve', '1')
  expect((await repo.tieoff('resume')).steps[0]).toMatchObject({
    status: 'failed',
    failures: [{ test: 'test ! -e a', step: '2' }],
  })
})

test("a rejection's reason is the repair's feedback, and the new work needs a new approval", async () => {
  const repo = makeRepo(withPerson)
  await repo.run({ '1.1': make('a'), '1.2': 'echo blue >> a', 3: make('c') })
  expect((await repo.tieoff('reject', '1', '--reason', 'It must be blue')).exitCode).toBe(0)
  const resumed = await repo.tieoff('resume')
  expect(repo.logged('1.2')).toMatch(/^Make a\n[\s\S]*It must be blue/)
  expect(resumed.steps[0]).toMatchObject({ status: 'waiting', rounds: 2 })
  expect(repo.git('show', `${resumed.steps[0].refs.at(-1)}:a`)).toBe('a\nblue')
})

test('an approval lapses when the work is edited after it', async () => {
  const repo = makeRepo(withPerson)
  await repo.run({ 1: make('a'), 3: make('c') })
  const { path } = await repo.tieoff('open', '1')
  await repo.tieoff('approve', '1')
  writeFiles(path, { a: 'other\n' })
  expect(statuses(await repo.tieoff('resume'))[0]).toBe('waiting')
})

test('a conflict costs a round, and its markers must go', async () => {
  const repo = makeRepo({
    list: 'x\n',
    'CHAIN.md': plan(
      [
        ['Add a', '-', 'No', 'Look'],
        ['Add c', '-', 'No', '`grep -q c list`'],
      ],
      'repairs: 2',
    ),
  })
  await repo.run({
    '1.1': 'echo a >> list',
    '1.2': 'cp list $LOG/list',
    '1.3': "printf 'x\\na\\nc\\n' > list",
    2: 'echo c >> list',
  })
  await repo.tieoff('approve', '1')
  expect((await repo.tieoff('resume')).steps[0]).toMatchObject({ status: 'waiting', rounds: 3 })
  expect(repo.logged('1.2')).toMatch(/conflict[\s\S]*- list/)
  expect(repo.logged('list')).toContain('<<<<<<<')
  expect(repo.logged('1.3')).toContain('still holds conflict markers')
})

test('rejecting an accepted step reopens it and its dependents, and loses nothing', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'No', has('a')],
      ['Make b', '1', 'No', has('b')],
      ['Make c', '-', 'No', has('c')],
    ]),
  })
  const { branch } = await repo.run({ '1.1': make('a'), '1.2': 'echo bad > a', 2: make('b'), 3: make('c') })
  const before = repo.git('rev-parse', branch)
  const rejected = await repo.tieoff('reject', '1', '--reason', 'Too slow')
  expect(statuses(rejected)).toEqual(['pending', 'pending', 'pending'])
  expect(rejected.steps.map((step) => step.awaitsRegrading)).toEqual([false, false, true])
  expect(statuses(await repo.tieoff('resume'))).toEqual(['failed', 'blocked', 'verified'])
  expect(repo.filesOn(branch)).toEqual(['CHAIN.md', 'c'])
  expect(repo.git('for-each-ref', '--contains', before)).toContain('refs/tieoff/')
})

test('a failed step is mended by hand, with no agent call', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'Yes', has('a')],
      ['Make b', '1', 'No', has('b')],
    ]),
  })
  await repo.run({ 1: 'echo wrong > a; touch kept', 2: make('b') })
  const { path } = await repo.tieoff('open', '1')
  writeFiles(path, { a: 'a\n' })
  expect((await repo.tieoff('open', '1')).path).toBe(path)
  const resumed = await repo.tieoff('resume')
  expect(statuses(resumed)).toEqual(['verified', 'verified'])
  expect(repo.calls()).toEqual(['1.1', '1.2', '2.1'])
  expect(repo.filesOn(resumed.branch)).toEqual(['CHAIN.md', 'a', 'b', 'kept'])
})

test('a check that could never pass is mended, and the step regraded with no agent call', async () => {
  const rows = (check) =>
    plan([
      ['Make z', '-', 'No', has('z')],
      ['Make a', '1', 'Yes', check],
    ])
  const repo = makeRepo({ 'CHAIN.md': rows('`cat a` → `typo`') })
  const run = await repo.run({ 1: make('z'), 2: make('a') })
  repo.write({ 'CHAIN.md': rows(has('a')) })
  const resumed = await repo.tieoff('resume')
  expect(statuses(resumed)).toEqual(['verified', 'verified'])
  expect(resumed.steps[0].commit).toBe(run.steps[0].commit)
  expect(repo.calls()).toEqual(['1.1', '2.1', '2.2'])
})

test('an accepted step is graded again when its check changes, and only then', async () => {
  const rows = (check, settings) =>
    plan(
      [
        ['Make a', '-', 'No', check],
        ['Make b', '1', 'No', has('b')],
      ],
      settings,
    )
  const repo = makeRepo({ 'CHAIN.md': rows(has('a')) })
  const run = await repo.run({ 1: make('a'), 2: make('b') })
  const tip = repo.git('rev-parse', run.branch)
  repo.write({ 'CHAIN.md': rows('`grep -q a a`', 'always: [test -e a]') })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'verified'])
  expect(repo.git('rev-parse', run.branch)).toEqual(tip)
  expect(repo.calls()).toEqual(['1.1', '2.1'])
  repo.write({ 'CHAIN.md': rows('`grep -q more a`') })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['failed', 'blocked'])
})

test("a resume refuses a change to an accepted step's request, and takes one to a failed step's", async () => {
  const rows = (first, second) =>
    plan(
      [
        [first, '-', 'No', has('a')],
        [second, '1', 'No', has('b')],
      ],
      'repairs: 0',
    )
  const repo = makeRepo({ 'CHAIN.md': rows('Make a', 'Make it') })
  await repo.run({ 1: make('a'), 2: `touch begun; grep -q 'Make b' $PROMPT && ${make('b')}` })
  repo.write({ 'CHAIN.md': rows('Make another', 'Make it') })
  expect(await repo.tieoff('resume')).toMatchObject({
    exitCode: 2,
    error: expect.stringContaining('Step 1 is accepted'),
  })
  repo.write({ 'CHAIN.md': rows('Make a', 'Make b') })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'verified'])
})

test('a branch that the user has taken over is left alone', async () => {
  const repo = makeRepo(withPerson)
  const { branch } = await repo.run({ 1: make('a'), 2: make('b'), 3: make('c') })
  repo.git('switch', '-q', branch)
  const head = repo.git('rev-parse', 'HEAD')
  await repo.tieoff('approve', '1')
  const resumed = await repo.tieoff('resume')
  expect(repo.git('rev-parse', 'HEAD')).toEqual(head)
  expect(repo.git('status', '--porcelain')).toBe('')
  expect(repo.filesOn(resumed.branch)).toEqual(['CHAIN.md', 'a', 'b', 'c'])
})

test("edits in a checkout that was opened before the agent's next round are merged into that round's work", async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make a', '-', 'No', 'Look at it']]) })
  await repo.run({ '1.1': 'echo first > a', '1.2': 'echo second > a' })
  const { path } = await repo.tieoff('open', '1')
  await repo.tieoff('reject', '1', '--reason', 'Again')
  await repo.tieoff('resume')
  writeFiles(path, { mine: 'mine' })
  expect((await repo.start(['approve', '1'])).stdout).toContain('with your edits')
  const { branch } = await repo.tieoff('resume')
  expect(repo.git('show', `${branch}:a`, `${branch}:mine`)).toBe('second\nmine')
})

test('rejected work that the agent leaves as it is waits, and approvals that stood on it lapse', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan([
      ['Make a', '-', 'No', has('a')],
      ['Make b', '1', 'No', 'Look at it'],
    ]),
  })
  await repo.run({ 1: make('a'), 2: make('b') })
  await repo.tieoff('approve', '2')
  await repo.tieoff('resume')
  await repo.tieoff('reject', '1', '--reason', 'Too slow')
  expect(statuses(await repo.tieoff('resume'))).toEqual(['waiting', 'blocked'])
  await repo.tieoff('approve', '1')
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'waiting'])
})

test('mending a copied file regrades the step that failed by it', async () => {
  const repo = makeRepo({
    '.gitignore': '.env',
    'CHAIN.md': plan([['Make a', '-', 'No', '`cat a .env` → `right`']], 'copy: .env\nrepairs: 0'),
  })
  repo.write({ '.env': 'wrong' })
  await repo.run({ 1: 'touch a' })
  repo.write({ '.env': 'right' })
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified'])
  expect(repo.calls()).toEqual(['1.1'])
})

test('a step that failed on rejected work is graded again on the new work', async () => {
  const repo = makeRepo({
    'CHAIN.md': plan(
      [
        ['Make a', '-', 'No', has('a')],
        ['Make b', '1', 'No', '`cat b needed` → `b`'],
      ],
      'repairs: 0',
    ),
  })
  expect(statuses(await repo.run({ '1.1': make('a'), '1.2': 'touch needed', 2: make('b') }))).toEqual([
    'verified',
    'failed',
  ])
  await repo.tieoff('reject', '1', '--reason', 'Step 2 needs more')
  expect(statuses(await repo.tieoff('resume'))).toEqual(['verified', 'verified'])
  expect(repo.calls()).toEqual(['1.1', '2.1', '1.2'])
})
