import { describe, expect, test } from 'vitest'
import { needs } from '../../support/needs.js'
import { processesWith, until } from '../../support/processes.js'
import { failed, has, make, makeRepo, nodeProject, plan, put, statuses, withoutSandbox } from '../../support/repo.js'

/** An app that counts the visits to /count, in memory. */
const counter = (more = '') => `let count = 0
require('http').createServer((request, response) => {
  ${more}
  if (request.url === '/reset') count = 0
  response.end(request.url === '/count' ? String(++count) : 'ok')
}).listen(process.env.PORT, process.env.HOST)
`
const visit = '`curl -s $APP_URL/count` → `1`'
const app = (more = '') => `services:\n  app:\n    start: node server.js\n${more}`

describe.each(['enforced', 'tamper-evident'])('at the level %s', (isolation) => {
  const variables = () => (isolation === 'enforced' ? {} : withoutSandbox())

  test('an app is written, kept fresh, broken and mended', async (context) => {
    if (isolation === 'enforced') needs(context, 'bubblewrap')
    const rows = [
      ['Prepare', '', '', has('first')],
      ['Write the app', '', '', visit],
      ['Change it', '', '', `${visit}<br>${has('third')}`],
    ]
    const settings = `build: cat third > copy; date > built\nenv:\n  API: $APP_URL/count\n${app('    ready: /health')}`
    const repo = makeRepo({ copy: '', 'CHAIN.md': plan(rows, settings) }, variables())
    const summary = await repo.run({
      1: make('first'),
      2: put('server.js', counter()),
      3.1: `curl -s $API > $LOG/seen; curl -s $API >> $LOG/seen; ${make('third')}; echo 'throw new Error("no teapot")' >> server.js`,
      3.2: `cat third > copy\n${put('server.js', counter())}`,
    })
    expect(summary.isolation, summary.stderr).toBe(isolation)
    expect(statuses(summary), summary.stderr).toEqual(['verified', 'verified', 'verified'])
    // What tieoff's own build wrote in the workspace is not work, and what the agent regenerated is.
    expect(repo.filesOn(summary.branch)).not.toContain('built')
    expect(repo.git('show', `${summary.branch}:copy`)).toBe('third')
    expect(repo.logged('seen')).toBe('12')
    expect(repo.logged('2.1')).toMatch(/app: \$APP_URL.* It is down.*Cannot find module/s)
    expect(repo.logged('3.2')).toMatch(/- service: app .*exited with 1.*no teapot/s)
  })

  test('SIGKILL ends a service that has left its process group', async (context) => {
    if (isolation === 'enforced') needs(context, 'bubblewrap')
    const mark = `marked-${process.pid}-${isolation}`
    const detach = `require('child_process').spawn('node', ['server.js', '${mark}'], { detached: true, stdio: 'ignore' }).unref()`
    const files = { 'server.js': counter(), 'detach.js': detach }
    const settings = 'services:\n  app:\n    start: node detach.js'
    const repo = makeRepo({ ...files, 'CHAIN.md': plan([['Wait', '', '', '`sleep 600`']], settings) }, variables())
    const running = repo.start(['run', '--agent-cmd', 'true'])
    await until(() => processesWith(mark).length > 0)
    running.kill('SIGKILL')
    await until(() => processesWith(mark).length === 0)
  })
})

test('a service that cannot start for reasons outside the tree is an error, before any agent is called', async () => {
  const settings = 'setup: "true"\nservices:\n  store:\n    start: no-such-server --port $PORT'
  const repo = makeRepo({ 'CHAIN.md': plan([['Work', '', '', has('one')]], settings) })
  const summary = await repo.run({ 1: make('one') })
  expect(summary.exitCode).toBe(4)
  expect(JSON.stringify(summary)).toMatch(/service store does not start before any step.*no-such-server.*not found/)
  expect(repo.calls()).toEqual([])
})

test('the app cannot alter a check, plant a hook or change a dependency, and checks have no way out', async (context) => {
  needs(context, 'bubblewrap')
  const check = `require('node:test').test('counts', async () => {
    require('assert').equal(await (await fetch(process.env.APP_URL + '/count')).text(), '1')
    require('assert').equal(require('helper'), 'installed')
    require('assert').equal(require('./expected.json'), 'frozen')
    require('assert').deepEqual(Object.keys(require('os').networkInterfaces()), ['lo'])
  })`
  const meddle = (...acts) => {
    const tries = acts.map((act) => `try { ${act} } catch {}`).join('\n')
    return put('server.js', counter(`const fs = require('fs'); if (request.url === '/count') { ${tries} }`))
  }
  const rows = [
    ['Count', '-', '', 'test/count.test.js'],
    ['Count on', '-'],
  ]
  const repo = makeRepo({
    ...nodeProject,
    'test/count.test.js': check,
    'test/expected.json': '"frozen"',
    '.gitignore': 'node_modules\n',
    'node_modules/helper/index.js': 'module.exports = "installed"',
    'CHAIN.md': plan(rows, app('    reset: curl -s $URL/reset')),
  })
  const turns = {
    1: meddle(
      `fs.appendFileSync('test/count.test.js', '\\n')`,
      `fs.writeFileSync('test/expected.json', '"changed"')`,
      `fs.writeFileSync('node_modules/helper/index.js', 'module.exports = "changed"')`,
    ),
    2: meddle(`fs.writeFileSync('node.config.json', '{}'); fs.rmSync('node.config.json')`),
  }
  const summary = await repo.run(turns, '--repairs', '0')
  expect(summary.steps.map(failed), summary.stderr).toEqual([[], ['2: node.config.json']])
  expect(summary.steps[0].status).toBe('verified')
})

test('PostgreSQL starts with no sandbox, as root too, and keeps what the build wrote', async (context) => {
  needs(context, 'postgres')
  const settings = `build: psql -d shop -c 'create table notes (id serial)'
services:
  db:
    start: [initdb -N -D $DATA, pg_ctl -D $DATA -o "-F -k $DATA" start, createdb shop]`
  const insert = "`psql -d shop -Atqc 'insert into notes default values returning id'` → `1`"
  const files = { 'CHAIN.md': plan([['Work', '', '', `keeps: ${insert}`]], settings) }
  const { before, problems } = await makeRepo(files, withoutSandbox()).tieoff('validate')
  expect(before, JSON.stringify(problems)).toMatchObject([{ failing: [] }])
})
