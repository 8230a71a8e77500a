import { once } from 'node:events'
import { request } from 'node:http'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { journalText, script } from '../report/journals.js'
import { makeFolder } from '../support/files.js'
import { serveRun } from '../support/review.js'

let [server, folder, port, path] = []

beforeAll(async () => {
  folder = makeFolder({ 'journal.jsonl': journalText(script([{}]).pass('1').events) })
  server = await serveRun(folder)
  ;({ port, pathname: path } = new URL(server.url))
})
afterAll(() => server.close())

/** `fetch` would not send another Host. A header that is null is left out. */
async function ask(target, given = {}, body = undefined) {
  const own = body === undefined ? {} : { origin: `http://127.0.0.1:${port}`, 'content-type': 'application/json' }
  const headers = Object.fromEntries(Object.entries({ ...own, ...given }).filter(([, value]) => value !== null))
  const method = body === undefined ? 'GET' : 'POST'
  const sent = request({ host: '127.0.0.1', port, path: target, method, headers, agent: false })
  const [response] = await once(sent.end(body), 'response')
  const { date, connection, ...answered } = response.headers
  return { status: response.statusCode, headers: answered, body: (await response.toArray()).join('') }
}

test('every request that is not the user’s gets the same blank refusal', async () => {
  const actions = `${path}actions`
  const blank = await ask('/')
  expect(blank).toMatchObject({ status: 403, body: '' })
  const requests = {
    'no secret': ['/actions', {}, '{}'],
    'a part of the secret': [`${path.slice(0, -2)}/`],
    'more than the secret': [`${path.slice(0, -1)}0/`],
    'the secret in the second place': [`/x${path}`],
    'another name': [path, { host: `shop.example:${port}` }],
    'a name that begins like ours': [path, { host: `localhost.example:${port}` }],
    'no name at all': [path, { host: 'not a host' }],
    'the app’s page reads': [`${path}body`, { origin: 'http://127.0.0.1:3000' }],
    'the app’s page embeds': [path, { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' }],
    'the app’s page writes': [actions, { origin: 'http://127.0.0.1:3000' }, '{}'],
    'no origin': [actions, { origin: null }, '{}'],
    'an opaque origin': [actions, { origin: 'null' }, '{}'],
    'another site': [actions, { 'sec-fetch-site': 'same-site' }, '{}'],
    'a form': [actions, { 'content-type': 'text/plain' }, '{}'],
    'too much, with no secret': ['/actions', { 'content-length': 2_000_000 }, '{}'],
  }
  for (const [name, args] of Object.entries(requests)) expect(await ask(...args), name).toEqual(blank)
})

test('the page works through a forwarded port, and keeps its address to itself', async () => {
  const host = 'localhost:8080'
  const page = await ask(path, { host, 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' })
  expect(page.status).toBe(200)
  expect(page.headers).toMatchObject({
    'cache-control': 'no-store',
    'content-security-policy': "frame-ancestors 'none'",
    'cross-origin-opener-policy': 'same-origin',
    'cross-origin-resource-policy': 'same-origin',
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  })
  expect(Object.keys(page.headers).filter((name) => /^access-control|cookie/.test(name))).toEqual([])
  expect(page.body).not.toContain(path.slice(1, -1))
  for (const body of ['{}', '{'])
    expect((await ask(`${path}actions`, { host, origin: `http://${host}` }, body)).status).toBe(400)
  expect((await ask(path.slice(0, -1))).headers.location).toBe(path)
})

test('the link that the browser is given works once, and only for a minute', async () => {
  const link = new URL(server.issueOneTimeUrl()).pathname
  expect((await ask(`${link}/actions`, {}, '{}')).status).toBe(403)
  expect((await ask(link)).headers.location).toBe(path)
  expect((await ask(link)).status).toBe(403)

  const late = new URL(server.issueOneTimeUrl()).pathname
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 })
  onTestFinished(() => vi.useRealTimers())
  expect((await ask(late)).status).toBe(403)
})

test('a secret opens no later server of the same run', async () => {
  const later = await serveRun(folder)
  onTestFinished(() => later.close())
  expect((await fetch(new URL(path, later.url))).status).toBe(403)
})

test('bad input from the user’s own page gets an answer, and leads nowhere else', async () => {
  const tooMuch = await ask(`${path}actions`, { 'content-length': 2_000_000 }, '{}')
  expect(tooMuch).toMatchObject({ status: 413, body: expect.stringContaining('Shorten it') })
  for (const route of ['diffs/..%2Fjournal.jsonl', 'diffs/%E0%A4%A', 'diffs/__proto__', 'journal.jsonl'])
    expect((await ask(path + route)).status, route).toBe(404)
  for (const route of ['notes/drafts', 'notes/other/x', 'notes/comments/x', 'notes/viewed/x'])
    expect((await server.send('PUT', route, 'text')).status, route).toBe(400)
  for (const id of ['..%2F..%2Fx', '__proto__']) await server.send('PUT', `notes/drafts/${id}`, 'text')
  expect(Object.keys(JSON.parse(await server.read('notes')).drafts).sort()).toEqual(['../../x', '__proto__'])
})
