import { randomUUID } from 'node:crypto'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { observeRequests } from '../../../src/baseline/observe/http.js'
import { readHar } from '../../../src/baseline/record/har.js'
import { readHttpFile } from '../../../src/baseline/record/http-file.js'
import { createOutputReader } from '../../../src/masks/output.js'
import { makeFolder } from '../../support/files.js'

/** What an app hears when the requests are sent. It answers each with a new id, and sets a cookie. */
async function heard(requests) {
  const [log, ids] = [[], []]
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request
    log.push([method, url, headers.cookie, headers.authorization, await text(request)].filter(Boolean).join(' '))
    ids.push(randomUUID())
    response.setHeader('set-cookie', 'session=live; HttpOnly').end(JSON.stringify({ order: { id: ids.at(-1) } }))
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close())
  const url = `http://127.0.0.1:${server.address().port}`
  await observeRequests(
    { requests },
    { url, read: createOutputReader([], []), limitMs: 60_000, signal: new AbortController().signal },
  )
  return log.map((line) => line.replaceAll(ids[0], 'ID'))
}

test('a .http file is sent to the app, with its variables, bodies, cookies and earlier answers', async () => {
  const folder = makeFolder({ 'body.json': '{"n":2}' })
  const file = `@base = https://shop.example.invalid/api
@key = secret

### Make one
# @name make
POST {{base}}/orders HTTP/1.1
// a comment
Authorization: Bearer {{key}}

< ./body.json

> {% client.log("done") %}

###
{{undefinedHost}}/orders/{{make.response.body.$.order.id}}
  ?q=é a
  &page=2
`
  expect(await heard(readHttpFile(file, join(folder, 'api.http')))).toEqual([
    'POST /api/orders Bearer secret {"n":2}',
    'GET /orders/ID?q=%C3%A9%20a&page=2 session=live',
  ])
})

test.for([
  ['GET /a\n###\nGET /b/{{id}}\n', /api.http:2: {{id}} has no value/],
  ['GET /a\n\nGET /b\n', /api.http:3: .*Put ### before it/],
  ['GET /a\nGET /b\n', /api.http:2: this is not a header/],
  ['curl /a\n', /api.http:1: this is not a request/],
  ['POST /a\n\n< ./none.json\n', /no file .\/none.json/],
])('a mistake in a .http file is named: %j', ([file, message]) => {
  expect(() => readHttpFile(file, 'api.http')).toThrow(message)
})

test("a HAR is replayed with the app's new ids, without assets, other sites or the old session", async () => {
  const old = randomUUID()
  const entry = (method, url, content = {}, postData = undefined) => ({
    request: { method, url, postData, headers: [{ name: 'Cookie', value: 'session=old' }] },
    response: { content },
  })
  const entries = [
    entry('GET', 'https://fonts.example.invalid/a'),
    entry('POST', 'http://shop.example.invalid/orders', { text: `{"order":{"id":"${old}"}}` }, { text: 'n=2' }),
    entry('GET', 'http://shop.example.invalid/app.js', { mimeType: 'text/javascript' }),
    entry('PUT', `http://shop.example.invalid/orders/${old}?x=1`, {}, { text: `{"of":"${old}"}` }),
  ]
  expect(await heard(readHar(JSON.stringify({ log: { entries } }), 'a.har'))).toEqual([
    'POST /orders n=2',
    'PUT /orders/ID?x=1 session=live {"of":"ID"}',
  ])
  expect(() => readHar('{"log": {"entr', 'a.har')).toThrow('a.har is not a whole HAR file')
})
