import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { makeFolder } from '../support/files.js'
import { failed, makeRepo, plan, put, statuses } from '../support/repo.js'

const shop = `const fs = require('node:fs'), { randomUUID } = require('node:crypto')
const id = randomUUID(), price = Number(fs.readFileSync(process.argv[2], 'utf8'))
console.log(new Date().toISOString(), 'order', id, 'total', price * 2)
console.log('process', process.pid, 'ran in', process.cwd(), 'for', require('node:os').homedir())
fs.writeFileSync('receipt.txt', 'receipt for ' + id + '\\n')
`

test('a baseline with timestamps and UUIDs passes 20 times of 20 elsewhere, and catches each real change', async () => {
  const repo = makeRepo({ 'shop.js': shop, 'price.txt': '35' })
  const record = (...flags) =>
    repo.tieoff('record', 'totals', '--file', 'receipt.txt', ...flags, '--', 'node', 'shop.js', 'price.txt')
  const recorded = await record()
  expect(recorded).toMatchObject({ exitCode: 0, name: 'totals', sealed: ['price.txt'] })
  expect([...new Set(recorded.masks.map(({ type }) => type))]).toEqual(['timestamp', 'uuid', 'number'])
  expect(await record()).toMatchObject({ exitCode: 2, error: expect.stringContaining('--force') })
  expect(repo.git('status', '--short')).toBe('?? .tieoff/')

  const twenty = Array(20).fill('baseline: totals').join('<br>')
  const other = makeRepo(
    { 'shop.js': shop, 'price.txt': '35', 'CHAIN.md': plan([['Tidy', '-', 'No', twenty]]) },
    { TZ: 'Asia/Tokyo' },
  )
  cpSync(join(repo.root, '.tieoff'), join(other.root, '.tieoff'), { recursive: true })
  expect(await other.tieoff('verify', '1')).toMatchObject({ status: 'no-regressions', failures: [] })

  const rows = [
    ['Tidy', '-', 'No', 'baseline: totals'],
    ['Make up for a bug', '1'],
    ['Stop writing', '1'],
  ]
  repo.write({ 'CHAIN.md': plan(rows, 'repairs: 0') })
  const turns = {
    1: 'find . -name totals.json > found.txt',
    2: "sed -i 's/price \\* 2/price/' shop.js; echo 70 > price.txt",
    3: "node shop.js price.txt; sed -i '/writeFileSync/d' shop.js",
  }
  const run = await repo.run(turns)
  expect(statuses(run)).toEqual(['no-regressions', 'failed', 'failed'])
  expect(repo.git('show', `${run.branch}:found.txt`)).toBe('')
  expect(failed(run.steps[1])).toEqual(['1: baseline: totals'])
  expect(run.steps[1].failures[0].message).toMatch(/expected: .* total 70\n\s*actual: .* total 35$/)
  expect(run.steps[2].failures[0].message).toContain('file receipt.txt is not written')

  repo.write({ 'shop.js': shop.replace("'total'", "'sum'") })
  expect((await record('--force')).exitCode).toBe(0)
  const resumed = await repo.tieoff('resume')
  expect(resumed.steps[0]).toMatchObject({ status: 'failed', rounds: 1 })
})

test('what would make a useless baseline is refused, and nothing is written', async () => {
  const repo = makeRepo({ 'crash.js': 'require("./none.js")', 'stale.txt': 'old' })
  const refusals = [
    [['--', 'node', 'crash.js'], 'looks like a crash'],
    [['--', 'no-such-program'], 'could not be started'],
    [['--', 'echo "connection refused" >&2'], 'looks like an outage'],
    [['--file', 'stale.txt', '--', 'echo', 'hello'], 'did not write it'],
    [['--mask', 'absent', '--', 'echo', 'hello'], 'matches nothing'],
    [['--', 'node', '-p', 'crypto.randomUUID()'], 'mostly masked'],
    [['--against', 'nowhere', '--', 'true'], 'no such commit'],
    [[], 'Give the command after --'],
  ]
  for (const [args, message] of refusals)
    expect(await repo.tieoff('record', 'x', ...args)).toMatchObject({
      exitCode: 2,
      error: expect.stringContaining(message),
    })
  expect(existsSync(join(repo.root, '.tieoff'))).toBe(false)
  expect(repo.read('stale.txt')).toBe('old')

  await repo.tieoff('record', 'x', '--allow-errors', '--', 'node', 'crash.js')
  repo.write({
    'CHAIN.md': plan([['Tidy', '-', 'No', 'baseline: x']]),
    'crash.js': '\n;(() => require("./none.js"))()',
  })
  expect(await repo.tieoff('verify', '1')).toMatchObject({ status: 'no-regressions' })
})

test('a speed-up fails before the step and while it is wrong, and then verifies it', async () => {
  // It sleeps, so that the outcome does not depend on how busy the machine is.
  const program = (pause, answer = 'wc -c') => `${pause}\n${answer}\n`
  const repo = makeRepo({ 'count.sh': program('sleep 0.8'), 'cases/a b.txt': 'abc' })
  const flags = ['--inputs', 'cases', '--against', 'HEAD', '--faster', '1.4']
  expect((await repo.tieoff('record', 'fast', ...flags, '--', 'sh', 'count.sh')).exitCode).toBe(0)
  repo.write({ 'CHAIN.md': plan([['Speed it up', '-', 'No', 'baseline: fast']]) })
  const run = await repo.run({ 1.1: put('count.sh', program('', 'echo 4')), 1.2: put('count.sh', program('')) })
  expect(repo.logged('1.2')).toMatch(/baseline: fast > a b.txt[\s\S]*expected: 3\s+actual: +4/)
  expect(run.steps[0]).toMatchObject({ status: 'verified', proof: ['baseline: fast > speed'] })
})

test('a reference is asked again at each grading, and one that has broken is an error', async () => {
  const tools = makeFolder({ 'rate.sh': 'echo rate is 5' })
  const repo = makeRepo({ 'rate.sh': 'echo rate is 5' })
  await repo.tieoff('record', 'same', '--against-cmd', `sh ${tools}/rate.sh`, '--', 'sh', 'rate.sh')
  repo.write({ 'CHAIN.md': plan([['Port it', '-', 'No', 'baseline: same']]), 'rate.sh': 'echo rate is 6' })
  cpSync(join(repo.root, 'rate.sh'), join(tools, 'rate.sh'))
  expect(await repo.tieoff('verify', '1')).toMatchObject({ status: 'verified' })
  cpSync(makeFolder({ 'rate.sh': 'exit 1' }), tools, { recursive: true })
  expect(await repo.tieoff('verify', '1')).toMatchObject({
    exitCode: 4,
    error: expect.stringContaining('no longer runs'),
  })
})

const server = `const express = require('express'), app = express(), orders = new Map()
app.post('/orders', express.json(), (request, response) => {
  const order = { id: crypto.randomUUID(), made: new Date(), ...request.body }
  orders.set(order.id, order)
  response.status(201).location('/orders/' + order.id).json(order)
})
app.get('/orders/:id', (request, response) => response.json(orders.get(request.params.id)))
app.get('/search', (request, response) => response.json({ colour: request.query.filter?.colour ?? 'any' }))
app.listen(process.env.PORT)
`
const requests = `# @name make
POST /orders
Content-Type: application/json

{"item": "pen", "quantity": 2}
###
GET /orders/{{make.response.body.$.id}}
###
GET /search?filter[colour]=red
`

test('an HTTP baseline catches the route that an upgrade from Express 4 to 5 changes', async () => {
  const manifest = (express) => JSON.stringify({ dependencies: { express } })
  const settings =
    'setup: npm install --no-audit --no-fund --no-package-lock --prefer-offline\nservices:\n  app: {start: node server.js}'
  const repo = makeRepo({
    'package.json': manifest('4.21.2'),
    'server.js': server,
    'api.http': requests,
    '.gitignore': 'node_modules\n',
    'CHAIN.md': plan([['Upgrade to Express 5', '-', 'No', 'baseline: api']], settings),
  })
  expect(await repo.tieoff('record', 'api', '--http', 'api.http')).toMatchObject({ exitCode: 0, cases: 3 })
  const mended = server.replace('\n', "\napp.set('query parser', 'extended')\n")
  const run = await repo.run({ 1.1: put('package.json', manifest('5.1.0')), 1.2: put('server.js', mended) })
  expect(repo.logged('1.2')).toMatch(
    /1 failure:\s+- baseline: api > GET \/search\?filter\[colour\]=red .*\s+body:\s+expected: \$.colour = "red"\s+actual: +\$.colour = "any"/,
  )
  expect(run.steps[0]).toMatchObject({ status: 'no-regressions', rounds: 2 })
})

test('the example: a refactor that slips is repaired, and a port is verified', async () => {
  const examples = fileURLToPath(new URL('../../examples', import.meta.url))
  const repo = makeRepo({ '.gitignore': '' })
  cpSync(`${examples}/refactor-under-baseline/project`, repo.root, { recursive: true })
  repo.git('add', '-A')
  repo.git('commit', '-qm', 'Add the project')
  const script = `sh ${examples}/scripted-agent.sh ${examples}/refactor-under-baseline/turns`
  const run = await repo.run({ 1: script, 2: script })
  expect(run.exitCode).toBe(0)
  expect(statuses(run)).toEqual(['no-regressions', 'verified'])
  expect(repo.calls()).toEqual(['1.1', '1.2', '2.1'])
  expect(repo.logged('1.2')).toMatch(
    /1 failure:\s+- baseline: invoices > ten-of-a-kind.json[\s\S]*expected: 10 x ream: 53.91\s+actual: +10 x ream: 59.90/,
  )
  expect(run.steps[1].proof).toEqual(['baseline: json > small.json', 'baseline: json > ten-of-a-kind.json'])
})
