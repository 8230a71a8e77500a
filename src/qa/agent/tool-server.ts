import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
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
  /** Gets only calls that fit their tool's schema. */
  onCall(name: string, input: unknown): Promise<ToolReply>
}

export interface ToolServer {
  /** Holds a secret, without which nothing is answered. The command uses `/command` under it, and MCP `/mcp`. */
  url: string
  close(): void
}

const largestCall = 1_000_000

/** Serves one agent's tools on loopback, to the command and over MCP. */
export async function serveTools(served: ServedTools): Promise<ToolServer> {
  const secret = randomBytes(24).toString('hex')
  const server = createServer((request, response) => {
    answer(served, secret, request, response).catch((error) => send(response, 400, messageOf(error)))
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
  if (Number(request.headers['content-length']) > largestCall)
    return send(response, 413, `A call may be ${largestCall} bytes long.`)
  if (route === 'mcp') return answerMcp(served, request, response)
  if (name === '') return send(response, 200, served.help)
  const reply = await callTool(served, decodeURIComponent(name), parseInput(await text(request)))
  send(response, reply.isError ? 400 : 200, reply.text)
}

function parseInput(json: string): unknown {
  try {
    return JSON.parse(json.trim() || '{}')
  } catch (error) {
    throw new Error(`The input is not JSON: ${messageOf(error)}. See ${commandName} --help.`)
  }
}

async function callTool({ tools, onCall }: ServedTools, name: string, input: unknown): Promise<ToolReply> {
  const refuse = (why: string) => ({ text: clip(why, 2000), isError: true })
  const schema = Object.hasOwn(tools, name) ? tools[name] : undefined
  if (!schema) return refuse(`There is no tool "${clip(name, 50)}" now. Use ${Object.keys(tools).join(', ')}.`)
  // A misspelt field would otherwise be dropped, and the step done without it.
  const parsed = schema.strict().safeParse(input)
  if (parsed.success) return onCall(name, parsed.data)
  return refuse(
    `Nothing was done, since that does not fit ${name}. See ${commandName} --help.\n${z.prettifyError(parsed.error)}`,
  )
}

async function answerMcp({ tools, onCall }: ServedTools, request: IncomingMessage, response: ServerResponse) {
  const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js')
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js')
  const server = new McpServer({ name: commandName, version: '1' })
  for (const [name, schema] of Object.entries(tools)) {
    server.registerTool(name, { description: schema.description, inputSchema: schema.strict() }, async (input) => {
      const reply = await onCall(name, input)
      return { content: [{ type: 'text' as const, text: reply.text }], isError: reply.isError }
    })
  }
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true })
  response.on('close', () => void server.close())
  await server.connect(transport)
  await transport.handleRequest(request, response)
}

function send(response: ServerResponse, status: number, body: string): void {
  if (!response.headersSent) response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' })
  response.end(`${body}\n`)
}
