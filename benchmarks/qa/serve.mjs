import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'

export const safe = (value) => String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)

/** A whole page around some markup. */
export function page(title, body) {
  return `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>${safe(title)}</title>
<style>body{font:16px sans-serif;margin:1rem;overflow-wrap:anywhere}label{display:block;margin:.5rem 0}nav a{margin-right:.6rem}</style>
${body}</html>`
}

export const picture = {
  type: 'image/svg+xml',
  body: '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle cx="20" cy="20" r="18" fill="teal"/></svg>',
}

/**
 * Serves a new copy of an app on loopback, with the bugs whose ids are given. With none, it is the clean twin.
 * `app.create(has)` gives a function from a request to a page, to `{ status, type, body, json, to, cookie }`, or to
 * nothing for a 404.
 */
export async function serve(app, bugs = []) {
  const answer = app.create((id) => bugs.includes(id))
  const server = createServer(async (request, response) => {
    const { pathname: path, searchParams } = new URL(request.url, 'http://app')
    try {
      const body = await text(request)
      const isJson = request.headers['content-type']?.includes('json')
      const data = isJson ? JSON.parse(body) : Object.fromEntries([...searchParams, ...new URLSearchParams(body)])
      const cookies = Object.fromEntries(new URLSearchParams((request.headers.cookie ?? '').replaceAll('; ', '&')))
      send(response, await answer({ route: `${request.method} ${path}`, path, data, cookies }))
    } catch {
      send(response, { status: 500, body: page('Error', '<h1>Something went wrong</h1>') })
    }
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close().closeAllConnections() }
}

function send(response, reply = { status: 404, body: page('Not found', '<h1>Not found</h1>') }) {
  const {
    to,
    json,
    cookie,
    status = to ? 303 : 200,
    type = 'text/html',
    body,
  } = typeof reply === 'string' ? { body: reply } : reply
  response.writeHead(status, {
    'content-type': `${json === undefined ? type : 'application/json'}; charset=utf-8`,
    ...(to && { location: to }),
    ...(cookie && { 'set-cookie': `${cookie}; Path=/; HttpOnly` }),
  })
  response.end(json === undefined ? body : JSON.stringify(json))
}
