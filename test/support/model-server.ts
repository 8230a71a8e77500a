import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { LLMock } from '@copilotkit/aimock'
import { onTestFinished } from 'vitest'

/** Failures that the providers word in their own ways, as turns for a script. */
export const failures = {
  401: { status: 401, type: 'authentication_error', message: 'Invalid API key' },
  429: { status: 429, type: 'rate_limit_error', message: 'Rate limit reached. Please try again in 20s.' },
  500: { status: 500, type: 'api_error', message: 'Internal server error' },
  overflow: { status: 400, type: 'invalid_request_error', overflow: true },
}

/**
 * A scripted model on loopback that speaks the Anthropic, OpenAI and Gemini formats, and closes with its test.
 * Each request takes the next turn of the script, which is one of:
 *
 * - `{ text }`, `{ tool, input, namespace }` or both, with an optional `usage: { input, output, cacheRead, cacheWrite }`
 * - `{ status, message, type, headers }`, or with a whole `body`
 * - `{ hang: true }`, or `{ drop: true }` to cut the connection
 * - a function from the request to a turn
 *
 * A turn with `repeat: true` answers every later request too. A request for which `isAside` holds, such as one for a
 * title, takes no turn and is left out of `usage`. A concurrent test gives its `context`.
 */
export async function startModelServer({ isAside = (_request) => false, context = { onTestFinished } } = {}) {
  const mock = new LLMock({ host: '127.0.0.1', port: 0 })
  await mock.start()
  let turns = []
  const model = {
    url: '',
    /** Each is `{ path, headers, body, text, aside }`, where `text` is the body as it came. */
    requests: [],
    /** The total of what the scripted turns said that they used. */
    usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, calls: 0 },
    /** Replaces what is left of the script. */
    script(...next) {
      turns = next.flat(Infinity)
    },
  }

  function nextTurn(request) {
    const next = turns[0]?.repeat ? turns[0] : turns.shift()
    const turn = typeof next === 'function' ? next(request) : next
    return turn ?? { status: 400, message: 'The script has no turn left.' }
  }

  async function answer(request, response) {
    const turn = request.aside ? { text: 'A title' } : nextTurn(request)
    if (turn.hang) return
    if (turn.drop) return response.destroy()
    if (turn.status) return send(response, turn.status, turn.body ?? errorBody(turn, request.path), turn.headers)
    // No two calls use the same, so that one counted in place of another shows.
    const { calls } = model.usage
    const usage = { input: 1000 + 100 * calls, output: 20 + calls, cacheRead: 0, cacheWrite: 0, ...turn.usage }
    if (!request.aside) for (const [name, amount] of Object.entries({ ...usage, calls: 1 })) model.usage[name] += amount
    const context = `request-${model.requests.length}`
    mock.addFixture({ match: { context }, response: fixtureFor(turn, usage, request.path) })
    const headers = { 'content-type': 'application/json', 'x-aimock-context': context }
    const reply = await fetch(mock.url + request.path, { method: 'POST', headers, body: request.text })
    const name = `"name":"${turn.tool}"`
    const sent = (await reply.text()).replaceAll(
      name,
      turn.namespace ? `${name},"namespace":"${turn.namespace}"` : name,
    )
    const body = withCache(sent, usage, request.path)
    send(response, reply.status, body, { 'content-type': reply.headers.get('content-type'), ...turn.headers })
  }

  const server = createServer(async (incoming, response) => {
    try {
      const { url: path, headers } = incoming
      const body = await text(incoming)
      if (/count_?tokens/i.test(path)) return send(response, 200, { input_tokens: 1, totalTokens: 1 })
      if (incoming.method !== 'POST') return send(response, 404, {})
      const request = { path, headers, body: JSON.parse(body), text: body, aside: false }
      request.aside = isAside(request)
      model.requests.push(request)
      await answer(request, response)
    } catch (error) {
      send(response, 400, { error: { message: `The scripted server failed: ${error}` } })
    }
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  model.url = `http://127.0.0.1:${server.address().port}`
  context.onTestFinished(() => {
    server.close().closeAllConnections()
    return mock.stop()
  })
  return model
}

function send(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  response.end(typeof body === 'string' ? body : JSON.stringify(body))
}

const isAnthropic = (path) => path.includes('/messages')
const isGemini = (path) => /generateContent/i.test(path)

function fixtureFor({ text, tool, input }, usage, path) {
  // Only Anthropic counts cached tokens apart from the input.
  const prompt = usage.input + (isAnthropic(path) ? 0 : usage.cacheRead + usage.cacheWrite)
  return {
    ...(text !== undefined && { content: text }),
    ...(tool && { toolCalls: [{ name: tool, arguments: JSON.stringify(input) }] }),
    usage: { input_tokens: prompt, output_tokens: usage.output },
  }
}

/** Adds the counts of cached tokens, which aimock leaves out. */
function withCache(body, { cacheRead, cacheWrite }, path) {
  if (!cacheRead && !cacheWrite) return body
  const details = `{"cached_tokens":${cacheRead},"cache_write_tokens":${cacheWrite}}`
  const input = isAnthropic(path)
    ? `"cache_read_input_tokens":${cacheRead},"cache_creation_input_tokens":${cacheWrite}`
    : `"input_tokens_details":${details}`
  return body
    .replaceAll('"input_tokens":', `${input},$&`)
    .replaceAll('"prompt_tokens":', `"prompt_tokens_details":${details},$&`)
    .replaceAll('"promptTokenCount":', `"cachedContentTokenCount":${cacheRead},$&`)
}

function errorBody({ status, type = 'api_error', message, overflow }, path) {
  if (isAnthropic(path)) {
    const said = overflow ? 'prompt is too long: 250000 tokens > 200000 maximum' : message
    return { type: 'error', error: { type, message: said } }
  }
  if (isGemini(path)) {
    const names = { 400: 'INVALID_ARGUMENT', 401: 'UNAUTHENTICATED', 429: 'RESOURCE_EXHAUSTED', 500: 'INTERNAL' }
    const tooLong = 'The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).'
    return { error: { code: status, status: names[status], message: overflow ? tooLong : message } }
  }
  const tooLong = "Your input exceeds the context window of this model. This model's maximum context length is 128000."
  return { error: { type, code: overflow ? 'context_length_exceeded' : type, message: overflow ? tooLong : message } }
}
