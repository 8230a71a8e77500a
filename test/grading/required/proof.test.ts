import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { needs } from '../../support/needs.js'
import { failed, has, make, makeRepo, plan, statuses } from '../../support/repo.js'

/** A check that passes or fails as a server tells it, by whether the work is there. */
async function coinRepo(script) {
  const server = createServer((request, response) => response.end(script[request.url.slice(1)].shift() ?? 'fail'))
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${server.address().port}/`
  const toss = `fetch('${url}' + (require('fs').existsSync('work') ? 'after' : 'before')).then((reply) => reply.text()).then(console.log)`
  const files = {
    'toss.js': toss,
    'CHAIN.md': plan([['Mend it', '-', 'No', '`node toss.js` → `pass`']], 'network: true\nrepairs: 0'),
  }
  return makeRepo(files)
}

test('a check that passes even once while the agent works is no proof', async () => {
  const repo = await coinRepo({ before: ['fail', 'fail', 'pass'], after: ['pass', 'pass'] })
  expect(statuses(await repo.run({ 1: 'sleep 3; touch work' }))).toEqual(['no-regressions'])
})

test('a check must pass twice to verify', async () => {
  const repo = await coinRepo({ before: [], after: ['pass', 'fail'] })
  const [step] = (await repo.run({ 1: 'touch work' })).steps
  expect(step.failures).toMatchObject([{ message: expect.stringContaining('passed once, and then failed') }])
})

test('state that another test has leaked proves nothing', async (context) => {
  needs(context, 'pytest')
  const repo = makeRepo({
    'till.py': 'RATES = {}\n',
    'test_a.py': 'import till\ndef test_a(): till.RATES["uk"] = 20\n',
    'test_uk.py': 'import till\ndef test_uk(): assert till.RATES["uk"] == 20\n',
    'CHAIN.md': plan([['Ship the UK rate', '-', 'No', 'test_uk.py']], 'repairs: 0'),
  })
  expect(failed((await repo.run({ 1: 'touch README.md' })).steps[0])).toEqual(['1: test_uk.py::test_uk'])
})

test("a model's draft can fail a step, and verifies none", async () => {
  const rows = ['a', 'b'].map((name) => ['Make it', '-', 'No', `drafted: ${has(name)}`])
  const run = await makeRepo({ 'CHAIN.md': plan(rows, 'repairs: 0') }).run({ 1: make('a'), 2: make('c') })
  expect(statuses(run)).toEqual(['no-regressions', 'failed'])
})

test('with no check to show it done, a round that crashed or gave up gets its repair', async () => {
  const rows = [
    ['Import', '-'],
    ['Export', '-'],
    ['Make c', '-', 'No', has('c')],
  ]
  const repo = makeRepo({ 'CHAIN.md': plan(rows) })
  const run = await repo.run({
    '1.1': `${make('a')}; exit 1`,
    2: `${make('b')}; echo 'I could not finish the exporter.'; exit`,
    3: `${make('c')}; exit 1`,
  })
  expect(run.steps).toMatchObject([
    { status: 'no-regressions', rounds: 2 },
    { status: 'failed', rounds: 2 },
    { status: 'verified', rounds: 1 },
  ])
  expect(repo.logged('1.2')).toContain('The round crashed')
})
