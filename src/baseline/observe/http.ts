import { type IncomingHttpHeaders, request as send } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { exactPart, jsonLines, type Observation, type OutputReader, splitJsonLine } from '../../masks/index.js'
import { formatDuration, Interrupted, maxOutputBytes, messageOf } from '../../support/index.js'
import type { BaselineSpec, RecordedRequest } from '../format.js'

interface Response {
  status: number
  headers: IncomingHttpHeaders
  body: Buffer
}

export interface HttpTarget {
  url: string
  read: OutputReader
  limitMs: number
  signal: AbortSignal
}

// These describe the server or the connection, or follow from the body, so they are not compared.
const incidental =
  /^(date|age|server|x-powered-by|connection|keep-alive|transfer-encoding|content-length|etag|last-modified|vary)$/
const unsent = /^(host|content-length|connection|accept-encoding)$/i
const reference = /\{\{ *([\w-]+)\.response\.(body|headers)\.([^{}]*?) *\}\}/g

/** Sends the requests in order, as one visitor who keeps cookies and follows no redirect. */
export async function observeRequests(spec: BaselineSpec, app: HttpTarget): Promise<Observation[]> {
  const { requests = [], skippedHeaders = [] } = spec
  const responses = new Map<string, Response>()
  const cookies = new Map<string, string>()
  const observed: Observation[] = []
  const first = Date.now()
  for (const request of requests) {
    const timeout = AbortSignal.timeout(app.limitMs)
    const signal = AbortSignal.any([timeout, app.signal])
    const outcome = await exchange(request, responses, cookies, app.url, signal).catch(messageOf)
    if (app.signal.aborted) throw new Interrupted()
    // A response may show a time that an earlier request set.
    const span = { name: request.name, began: first, ended: Date.now() }
    if (typeof outcome === 'string') {
      const why = timeout.aborted ? ` within ${formatDuration(app.limitMs)}` : `: ${outcome}`
      observed.push({ ...span, parts: {}, trouble: `got no answer${why}` })
      if (timeout.aborted) break
      continue
    }
    if (request.label) responses.set(request.label, outcome)
    const headers = app.read(Buffer.from(headerText(outcome.headers, skippedHeaders)))
    observed.push({ ...span, parts: { status: exactPart(outcome.status), headers, body: app.read(outcome.body) } })
  }
  return observed
}

async function exchange(
  request: RecordedRequest,
  responses: Map<string, Response>,
  cookies: Map<string, string>,
  url: string,
  signal: AbortSignal,
): Promise<Response> {
  const filled = (text: string) =>
    text.replace(reference, (found, label: string, part: string, path: string) => {
      const value = valueIn(responses.get(label), part, path)
      if (value === undefined) throw new Error(`it needs ${found}, which the earlier response does not hold`)
      return value
    })
  const given = request.headers
    .filter(([name]) => !unsent.test(name))
    .map(([name, value]) => [name.toLowerCase(), filled(value)])
  const body = request.body === undefined ? undefined : Buffer.from(filled(request.body))
  const headers = {
    ...(cookies.size > 0 && { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') }),
    ...Object.fromEntries(given),
    ...(body && { 'content-length': body.length }),
  }
  const path = filled(request.path)
    .replace(url, '')
    .replace(/^\/\//, '/')
    .replace(/[^!-~]+/g, encodeURIComponent)
  const response = await new Promise<Response>((resolve, reject) => {
    const outgoing = send(url, { method: request.method, path, headers, signal, agent: false }, (incoming) => {
      const answer = { status: incoming.statusCode ?? 0, headers: incoming.headers }
      buffer(bounded(incoming)).then((bytes) => resolve({ ...answer, body: bytes }), reject)
    })
    outgoing.on('error', reject).end(body)
  })
  for (const cookie of response.headers['set-cookie'] ?? []) {
    const [, name = '', value = ''] = /^([^=;]*)=([^;]*)/.exec(cookie) ?? []
    if (value === '' || /;\s*max-age=(0|-)/i.test(cookie)) cookies.delete(name)
    else cookies.set(name, value)
  }
  return response
}

async function* bounded(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let size = 0
  for await (const chunk of chunks) {
    size += chunk.length
    if (size > maxOutputBytes) throw new Error('the body is over 100 MB')
    yield chunk
  }
}

function valueIn(response: Response | undefined, part: string, path: string): string | undefined {
  if (part === 'headers') return response?.headers[path.toLowerCase()]?.toString()
  const text = response?.body.toString()
  if (path === '*') return text
  const wanted = path.replace(/^(?!\$)/, '$.').replace('$.[', '$[')
  const value = jsonLines(text ?? '')
    ?.map(splitJsonLine)
    .find((pair) => pair?.[0] === wanted)?.[1]
  return value?.startsWith('"') ? JSON.parse(value) : value
}

function headerText(headers: IncomingHttpHeaders, skipped: string[]): string {
  const names = Object.keys(headers).filter((name) => !incidental.test(name) && !skipped.includes(name))
  const plain = (name: string, value = '') =>
    name === 'content-type' ? value.toLowerCase().replace(/; */g, '; ') : value
  return names
    .sort()
    .flatMap((name) => [headers[name]].flat().map((value) => `${name}: ${plain(name, value)}\n`))
    .join('')
}
