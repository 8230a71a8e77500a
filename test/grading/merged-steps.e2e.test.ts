import { expect, test } from 'vitest'
import { add, failed, has, make, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../support/repo.js'

test('a second night skips merged steps, whose checks guard it unless they are stale', async () => {
  const rows = [
    ['Export two and three', '', '', `test/new.test.js<br>${has('a')}<br>${has('b')}`],
    ['Change one', '', '', '', 'test/old.test.js'],
    ['Write notes', '', '', 'person: read them'],
  ]
  const repo = makeRepo({ ...nodeProject, 'CHAIN.md': plan(rows) })
  repo.write({ 'test/new.test.js': nodeTests({ two: ['lib.two', 2], three: ['lib.three', 3] }) })
  await repo.run({
    1: `${add('exports.two = 2; exports.three = 3')}; ${make('a')}; ${make('b')}`,
    2: `${add('exports.one = 10')}; ${put('test/old.test.js', nodeTests({ 'one is 10': ['lib.one', 10] }))}`,
    3: make('notes'),
  })
  await repo.tieoff('approve', '3')
  repo.git('merge', '-q', (await repo.tieoff('resume')).branch)
  // A person changes what two of step 1's checks expect, and commits its sealed test.
  repo.write({ 'lib.js': `${repo.read('lib.js')}exports.three = 30\n`, b: 'other\n' })
  repo.git('add', '-A')
  repo.git('commit', '-qm', 'Move on')

  repo.write({ 'CHAIN.md': plan([...rows, ['Make c'], ['Break things']]) })
  const run = await repo.run({ 4: make('c'), 5: `rm a; ${add('exports.two = exports.one = 0')}` }, '--repairs', '0')
  expect(statuses(run)).toEqual(['merged', 'merged', 'merged', 'no-regressions', 'failed'])
  expect(repo.calls()).toEqual(['1.1', '2.1', '3.1', '4.1', '5.1'])
  expect(failed(run.steps[4]).sort()).toEqual([
    '1: cat a',
    '1: test/new.test.js > two',
    'suite: test/old.test.js > one is 10',
  ])
  expect(repo.subjects(run.branch)).toEqual(['Make c'])

  repo.write({ 'CHAIN.md': plan(rows.slice(2)) })
  const idle = await repo.run({}, '--from', 'HEAD')
  expect(statuses(idle)).toEqual(['merged'])
  expect(idle.exitCode).toBe(0)
})

test('a merged step is done again for a new check that it fails, and that work is taken', async () => {
  const repo = makeRepo({ 'CHAIN.md': plan([['Make files'], ['Make c']]) })
  await repo.run({ 1: make('a'), 2: make('c') })
  await repo.tieoff('take')
  repo.write({
    'CHAIN.md': plan([
      ['Make files', '', '', has('b')],
      ['Make c', '', '', has('c')],
    ]),
  })
  expect(statuses(await repo.run({ 1: make('b') }))).toEqual(['verified', 'merged'])
  expect(await repo.tieoff('take')).toMatchObject({ outcome: 'taken', steps: [{ id: '1' }] })
  expect(await repo.tieoff('take')).toMatchObject({ outcome: 'up-to-date' })
})
