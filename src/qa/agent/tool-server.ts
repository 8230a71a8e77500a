import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { z } from 'zod'
import { clip, messageOf } from '../../support/index.js'
import type { Tools } from '../models/testers.js'
import { commandName } from './tool-guide.js'

export interface ToolReply {
  text: string
  isError?: boolean
}

export interface ServedTools {
  tools: Tools
  help: string
  /** Gets only calls that fit their tool's schema. `isWaiting` says whether the caller would still get a reply. */
  onCall(name: string, input: unknown, isWaiting: () => boolean): Promise<ToolReply>
  /** Told why a call was malformed. */
  onRefusal(why: string): void
}

export interface ToolServer {
  /** Holds a secret, without which nothing is answered. The command uses `/command` under it, and MCP `/mcp`. */
  url: string
  close(): void
}

type Call = (tool: string, input: unknown) => Promise<ToolReply>

const largestCall = 1_000_000

/** Serves one agent's tools on loopback, to the command and over MCP. */
export async function serveTools(served: ServedTools): Promise<ToolServer> {
  const secret = randomBytes(24).toString('hex')
  const server = createServer((request, response) => {
    answer(served, secret, request, response).catch((error) => {
      const why = clip(messageOf(error), 2000)
      served.onRefusal(why)
      send(response, 400, why)
    })
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/${secret}`
  return { url, close: () => server.close().closeAllConnections() }
}

async function answer(served: ServedTools, secret: string, request: IncomingMessage, response: ServerResponse) {
  const [, given = '', route, name = ''] = (request.url ?? '').split('/')
  const isKnown = Buffer.byteLength(given) === secret.length && timingSafeEqual(Buffer.from(given), Buffer.from(secret))
  if (!isKnown) return send(response, 404, 'Not found.')
  if (request.method !== 'POST') return send(response, 405, 'Send a POST.')
  const input = await readInput(request)
  const call: Call = (tool, given) => served.onCall(tool, given, () => request.socket.writable)
  if (route === 'mcp') return (await connectMcp(served.tools, call, response)).handleRequest(request, response, input)
  if (name === '') return send(response, 200, served.help)
  const tool = decodeURIComponent(name)
  const reply = await call(tool, fitTool(served.tools, tool, input))
  send(response, reply.isError ? 400 : 200, reply.text)
}

/** It reads to the end of a call that is too long, since a caller that is cut off would not get the reason. */
async function readInput(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = []
  let length = 0
  for await (const chunk of request) {
    length += chunk.length
    if (length <= largestCall) chunks.push(chunk)
  }
  if (length > largestCall) throw new Error(`Nothing was done, since a call may be only ${largestCall} bytes long.`)
  try {
    return JSON.parse(Buffer.concat(chunks).toString().trim() || '{}')
  } catch (error) {
    throw new Error(`The input is not JSON: ${messageOf(error)}. See ${commandName} --help.`)
  }
}

function fitTool(tools: Tools, name: string, input: unknown): unknown {
  const schema = Object.hasOwn(tools, name) ? tools[name] : undefined
  if (!schema) throw new Error(`There is no tool "${clip(name, 50)}" now. Use ${Object.keys(tools).join(', ')}.`)
  // A misspelt field would otherwise be dropped, and the step done without it.
  const parsed = schema.strict().safeParse(input)
  if (parsed.success) return parsed.data
  throw new Error(
    `Nothing was done, since that does not fit ${name}. See ${commandName} --help.\n${z.prettifyError(parsed.error)}`,
  )
}

async function connectMcp(tools: Tools, call: Call, response: ServerResponse) {
  const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js')
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js')
  const server = new McpServer({ name: commandName, version: '1' })
  for (const [name, schema] of Object.entries(tools)) {
    server.registerTool(name, { description: schema.description, inputSchema: schema.strict() }, async (input) => {
      const reply = await call(name, input)
      return { content: [{ type: 'text' as const, text: reply.text }], isError: reply.isError }
    })
  }
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true })
  response.on('close', () => void server.close())
  await server.connect(transport)
  return transport
}

function send(response: ServerResponse, status: number, body: string): void {
  if (!response.headersSent) response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' })
  response.end(`${body}\n`)
}
