import { join } from 'node:path'
import { expect, test } from 'vitest'
import {
  findAppService,
  fixedPortOf,
  lacksPartOfTree,
  parseReadiness,
  schemeOf,
} from '../../../src/environment/services/service.js'
import { parsePlan } from '../../../src/plan/read-plan.js'
import { makeFolder } from '../../support/files.js'
import { plan } from '../../support/repo.js'

function read(settings, files = {}) {
  const root = makeFolder(files)
  return parsePlan(plan([['Work']], settings), join(root, 'CHAIN.md'), root)
}

test.for([
  ['app: npm start', { start: 'npm start' }],
  ['app: {start: [a, b], ready: 3000, reset: [c, d]}', { start: 'a && b', ready: '3000', reset: 'c && d' }],
])('a service may be written as %s', ([text, app]) => {
  expect(read(`services:\n  ${text}`).chain.settings.services).toEqual({ app })
})

test.for([
  [undefined, 'port'],
  ['3000', 'port', 3000],
  ['$PORT', 'port'],
  ['localhost:$PORT', 'port'],
  ['tcp://127.0.0.1:5432', 'port', 5432],
  ['/health', '/health'],
  ['GET /health', '/health'],
  ['$URL/health?deep=1', '/health?deep=1'],
  ['$APP_URL', '/'],
  ['http://localhost:$PORT/up', '/up'],
  ['http://localhost:8080', '/', 8080],
  ['pg_isready', 'command'],
  ['./ready.sh', 'command'],
  ['/bin/true', 'command'],
  ['curl -f localhost:8080/up', 'command', 8080],
])('ready: %s', ([ready, meaning, port]) => {
  const readiness = parseReadiness(ready)
  expect(readiness.path ?? readiness.kind).toEqual(meaning)
  expect(fixedPortOf({ start: 'serve', ready })).toEqual(port)
})

test.for([
  ['initdb -D $DATA && exec /usr/lib/postgresql/15/bin/postgres -D $DATA', 'postgres'],
  ['initdb -D $DATA\npg_ctl -D $DATA start\ncreatedb shop\n', 'postgres'],
  ['redis-server --port $PORT', 'redis'],
  ['pg_isready && node pg.js --store postgres', 'http'],
])('`%s` speaks %s', ([start, scheme]) => expect(schemeOf('it', { start })).toBe(scheme))

test('the app is the service named so, or the last that is no database', () => {
  const some = { start: 'serve' }
  expect(findAppService({ web: some, api: some })).toBe('web')
  expect(findAppService({ api: some, db: some })).toBe('api')
  expect(findAppService({ db: some })).toBeUndefined()
})

test.for([
  ["Error: Cannot find module 'server.js'", true],
  ["/usr/bin/python3: can't open file 'app.py': [Errno 2] No such file or directory", true],
  ['npm error Missing script: "start"', true],
  ['/bin/sh: 1: ./serve: not found', true],
  ['/bin/sh: 1: postgres: not found', false],
  ['/bin/sh: 1: /opt/db/bin/serve: not found', false],
  ['could not create lock file "/var/run/postgresql/.s.PGSQL.lock": No such file or directory', false],
  ['Error: SECRET_KEY is not set', false],
])('whether a step could still write what `%s` lacks: %s', ([log, is]) => expect(lacksPartOfTree(log)).toBe(is))

test.for([
  ['A=1\nDATABASE_URL="postgres://shop:hunter2 x@db.example.invalid/shop"\n', '.env:2 (DATABASE_URL)'],
  [Buffer.from('\uFEFFexport DB=mysql+pymysql://root:hunter2@localhost/shop\r\n', 'utf16le'), '.env:1 (DB)'],
  ['mongodb+srv://shop:hunter2@db.example.invalid', '.env:1'],
  ['DATABASE_URL=postgres://127.0.0.1:$DB_PORT/shop\nOTHER=sqlite:///shop.db\nAPI=https://example.invalid', undefined],
])('a copied file with the URL of a database gets a warning, without the password: %#', ([content, place]) => {
  const messages = read('copy: [.env]', { '.env': content }).problems.map(({ message }) => message)
  expect(messages.map((message) => message.split(' holds the URL')[0])).toEqual(place ? [place] : [])
  expect(messages.join()).not.toContain('hunter2')
})
