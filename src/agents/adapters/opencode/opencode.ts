import { join } from 'node:path'
import { z } from 'zod'
import { jsonAs } from '../../../support/index.js'
import type { Adapter, AgentCall, AgentOptions, AgentReply, CliAdvice, Usage } from '../../agent.js'
import { type RoundRecorder, recordRound } from '../../streams/round-recorder.js'
import { prepareStartupCleanup } from './startup-files.js'

const advice: CliAdvice = {
  title: 'opencode',
  login: "Run `opencode auth login`, or set the provider's API key.",
  permit: 'Allow `edit` under `permission` in opencode.json, and use an agent other than `plan`.',
  lostConversation: /Session not found/,
}

const text = z.string().optional().catch(undefined)
const toolState = z.object({
  status: z.string(),
  error: text,
  input: z.object({ command: text, filePath: text, tool: text, error: text }).catch({}),
  metadata: z
    .object({
      exit: z.number().nullish(),
      sessionId: text,
      files: z.array(z.object({ filePath: z.string() })).optional(),
    })
    .catch({}),
})
const stepFinish = z.object({
  type: z.literal('step-finish'),
  reason: text,
  cost: z.number().optional(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
})

/** A piece of one of opencode's messages. */
const part = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step-start') }),
  z.object({ type: z.literal('text'), text: z.string(), synthetic: z.boolean().optional() }),
  z.object({ type: z.literal('tool'), tool: z.string(), state: toolState }),
  stepFinish,
])
type OpencodePart = z.infer<typeof part>

const exportedMessage = z.object({
  info: z.object({ time: z.object({ created: z.number() }) }),
  parts: z.array(part.optional().catch(undefined)),
})
const exported = z.object({ messages: z.array(exportedMessage) })

const error = z.object({
  name: z.string(),
  data: z
    .object({
      message: z.string().optional(),
      statusCode: z.number().optional(),
      responseHeaders: z.object({ 'retry-after': z.string().optional() }).optional(),
    })
    .catch({}),
})
const line = z.object({ sessionID: z.string(), part: part.optional(), error: error.optional() })

// There is no closing event, and work goes on after the stop that ends a compaction.
const settleMs = 10_000

export const opencode: Adapter = {
  name: 'opencode',
  program: 'opencode',
  install: 'npm install --global opencode-ai',
  state() {
    const { XDG_CONFIG_HOME, XDG_DATA_HOME, XDG_STATE_HOME, XDG_CACHE_HOME, OPENCODE_CONFIG_DIR } = process.env
    const folders = [XDG_CACHE_HOME && join(XDG_CACHE_HOME, 'opencode'), OPENCODE_CONFIG_DIR]
    const logins = ['auth.json', 'mcp-auth.json']
    return [
      { path: join(XDG_CONFIG_HOME || '.config', 'opencode') },
      { path: join(XDG_DATA_HOME || '.local/share', 'opencode'), logins, fresh: ['!bin'] },
      { path: join(XDG_STATE_HOME || '.local/state', 'opencode'), fresh: ['!model.json'] },
      ...folders.flatMap((path) => (path ? [{ path }] : [])),
    ]
  },
  create: (options) => ({ resumes: true, call: (call) => run(options, call) }),
}

async function run({ program, model, args }: AgentOptions, call: AgentCall): Promise<AgentReply> {
  // Without a title it asks a model for one, and does not report what that used.
  const title = args.some((arg) => arg.startsWith('--title')) ? [] : ['--title', `Step ${call.step}`]
  const argv = [
    ...[program, 'run', '--format', 'json', '--auto'],
    ...(call.conversation ? ['--session', call.conversation] : title),
    ...(model ? ['--model', model] : []),
    ...args,
  ]
  // The user's own database holds earlier conversations.
  const env: Record<string, string> = process.env.OPENCODE_DB ? { OPENCODE_DB: 'opencode.db' } : {}
  const round = recordRound(call, advice)
  const { state } = round
  if (call.conversation && call.hasMoved) {
    // A session goes on in the folder that its database names, and fails if that is gone.
    const folder = `'${call.workspace.replaceAll("'", "''")}'`
    const { code } = await call.exec([program, 'db', `UPDATE session SET directory = ${folder}`], { env })
    if (code !== 0) return round.lostReply
  }
  const removeStartupFiles = call.seenAt ? () => {} : prepareStartupCleanup(call.workspace)
  const started = Date.now()
  const subagents = new Set<string>()
  const edited: string[] = []
  let settling: NodeJS.Timeout | undefined

  const exit = await round
    .stream({ argv, env }, line, ({ sessionID, part, error }) => {
      state.conversation = sessionID
      if (error) onError(error, round)
      if (part) {
        onPart(part, round)
        edited.push(...editsOf(part))
        for (const id of subagentOf(part)) subagents.add(id)
      }
      clearTimeout(settling)
      if (state.hasFinished) settling = setTimeout(round.end, settleMs)
    })
    .finally(() => clearTimeout(settling))

  const subagentParts = exit.ended ? [] : await exportSubagentParts(call, { program, env }, subagents, started)
  for (const part of subagentParts) onWork(part, round)
  removeStartupFiles([...edited, ...subagentParts.flatMap(editsOf)])

  if (state.hasAnswered && !state.failure && exit.code === 0) state.hasFinished = true
  if (state.hasFinished || state.failure) round.end()
  return round.reply(exit)
}

function onError({ name, data }: z.infer<typeof error>, { state }: RoundRecorder): void {
  const wait = data.responseHeaders?.['retry-after'] ?? ''
  const resetAt = new Date(/^[\d.]+$/.test(wait) ? Date.now() + Number(wait) * 1000 : wait)
  const status = name === 'ProviderAuthError' ? 401 : data.statusCode
  const failure = { message: `${name}: ${data.message ?? ''}`, status, ...(+resetAt > Date.now() && { resetAt }) }
  // An error that names the cause is followed by one that does not.
  if (!state.failure || name !== 'UnknownError') state.failure = failure
  state.hasFinished = false
}

function onPart(part: OpencodePart, round: RoundRecorder): void {
  round.state.hasFinished = part.type === 'step-finish' && part.reason === 'stop'
  if (part.type === 'text' && !part.synthetic) round.say(part.text)
  if (part.type === 'step-finish') round.state.failure = undefined
  onWork(part, round)
}

/** What counts whether the agent or a sub-agent did it. */
function onWork(part: OpencodePart, round: RoundRecorder): void {
  round.state.hasAnswered ||= part.type !== 'step-start'
  if (part.type === 'step-finish') round.used(usageOf(part))
  if (part.type !== 'tool') return
  const { input, metadata, error = input.error ?? '' } = part.state
  if (part.tool === 'bash' && input.command) round.ran(input.command, metadata.exit)
  for (const path of editsOf(part)) round.edited(path)
  const isRefusal = /specified a rule|rejected permission|unavailable tool/.test(error)
  if (isRefusal && isEditTool(part.tool === 'invalid' ? input.tool : part.tool)) round.refused(input.filePath)
}

function isEditTool(name = ''): boolean {
  return ['edit', 'write', 'apply_patch'].includes(name)
}

function editsOf(part: OpencodePart): string[] {
  if (part.type !== 'tool' || !isEditTool(part.tool) || part.state.status !== 'completed') return []
  const { input, metadata } = part.state
  return input.filePath ? [input.filePath] : (metadata.files ?? []).map(({ filePath }) => filePath)
}

function usageOf({ tokens, cost }: z.infer<typeof stepFinish>): Usage {
  const { input, output, reasoning, cache } = tokens
  return { input, output: output + reasoning, cacheRead: cache.read, cacheWrite: cache.write, calls: 1, cost }
}

/** The session of the sub-agent that a part called, if any. */
function subagentOf(part: OpencodePart): string[] {
  const id = part.type === 'tool' && part.tool === 'task' && part.state.metadata.sessionId
  return id && /^\w+$/.test(id) ? [id] : []
}

/** What sub-agents have done since some time. The stream leaves that out, so their sessions are exported. */
async function exportSubagentParts(
  call: AgentCall,
  { program, env }: { program: string; env: Record<string, string> },
  sessions: Iterable<string>,
  since: number,
): Promise<OpencodePart[]> {
  const [parts, pending] = [[] as OpencodePart[], new Set(sessions)]
  for (const session of pending) {
    let output = ''
    const onOutput = (text: string, stream: string) => {
      if (stream === 'stdout') output += text
    }
    await call.exec([program, 'export', session], { env, onOutput })
    const messages = (jsonAs(output, exported)?.messages ?? []).filter(({ info }) => info.time.created >= since)
    const found = messages.flatMap((message) => message.parts).filter((part) => part !== undefined)
    for (const id of found.flatMap(subagentOf)) pending.add(id)
    parts.push(...found)
  }
  return parts
}
