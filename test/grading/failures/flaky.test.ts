import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { add, failed, makeRepo, nodeProject, nodeTests, plan, put, statuses } from '../../support/repo.js'

/** Checks keep nothing between runs, so a server tells each run, by the tree's version, whether to pass. */
async function flakyRepo(script, rows, path = 'test/race.test.js') {
  const server = createServer((request, response) => response.end(script[request.url.slice(1)].shift() ?? 'pass'))
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close().closeAllConnections())
  const source = `require('node:test').test('races', async () => {
    const reply = await fetch('http://127.0.0.1:${server.address().port}/' + (require('../lib.js').version ?? 'old'))
    require('node:assert').equal(await reply.text(), 'pass')
  })`
  return makeRepo({ ...nodeProject, [path]: source, 'CHAIN.md': plan(rows, 'network: true\nrepairs: 0') })
}

const turns = { 1: add('exports.version = "new"') }

test('a test is excused when it passes on a rerun and also fails on the last accepted tree', async () => {
  const repo = await flakyRepo({ old: ['pass', 'pass', 'pass', 'fail'], new: ['fail', 'pass'] }, [['Tidy', '-']])
  expect((await repo.run(turns)).steps[0]).toMatchObject({
    status: 'no-regressions',
    flaky: ['test/race.test.js > races'],
  })
})

test('a new race is a regression: the last accepted tree gets five runs, and no more', async () => {
  const script = { old: [...Array(6).fill('pass'), 'fail'], new: ['fail', 'pass'] }
  const run = await (await flakyRepo(script, [['Tidy', '-']])).run(turns)
  expect(failed(run.steps[0])).toEqual(['suite: test/race.test.js > races'])
  expect(script.old).toEqual(['fail'])
})

test('a new race is not put down to tests that an earlier step added', async () => {
  const repo = await flakyRepo({ old: [], new: ['fail', 'pass'] }, [
    ['Add a test', '-'],
    ['Tidy', '1'],
  ])
  const run = await repo.run({ 1: put('test/new.test.js', nodeTests({ again: ['lib.one', 1] })), 2: turns[1] })
  expect(statuses(run)).toEqual(['no-regressions', 'failed'])
  expect(run.steps[1].failures[0].message).toMatch(/^failed once and passed on a rerun/)
})

test('a test that fails again on the rerun is not excused', async () => {
  const repo = await flakyRepo({ old: ['pass', 'fail'], new: ['fail', 'fail'] }, [['Tidy', '-']])
  expect(statuses(await repo.run(turns))).toEqual(['failed'])
})

test("a step's own check gets no second try", async () => {
  const script = { old: Array(9).fill('fail'), new: ['fail', 'pass'] }
  const run = await (await flakyRepo(script, [['Mend it', '-', 'No', 'test/race.test.js']])).run(turns)
  expect(statuses(run)).toEqual(['failed'])
  expect(script.new).toEqual(['pass'])
})

test('a test whose name changes on every run is not taken for a lost one, and still has to pass', async () => {
  const source =
    "require('node:test').test(String(Math.random()), () => require('node:assert').equal(require('../lib.js').one, 1))"
  const repo = makeRepo({
    ...nodeProject,
    'test/old.test.js': source,
    'CHAIN.md': plan(
      [
        ['Tidy', '-'],
        ['Break it', '1'],
      ],
      'repairs: 0',
    ),
  })
  expect(statuses(await repo.run({ 1: 'touch a', 2: add('exports.one = 0') }))).toEqual(['no-regressions', 'failed'])
})
