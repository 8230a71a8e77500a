import { PassThrough } from 'node:stream'
import { ReadableStream, WritableStream } from 'node:stream/web'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import type * as Acp from '@agentclientprotocol/sdk/unstable'
import { z } from 'zod'
import { messageOf } from '../../../support/index.js'
import type { Agent, AgentCall, AgentOptions, AgentReply, CliAdvice, Usage } from '../../agent.js'
import { type AgentFailure, classifyFailure, errorReply } from '../../streams/failures.js'
import { jsonLines } from '../../streams/json-lines.js'
import { type RoundRecorder, recordRound } from '../../streams/round-recorder.js'
import { readConversation, writeConversation } from '../../streams/usage.js'

/** How to start an agent. `model` is to be set through the protocol. */
interface AcpLaunch {
  argv: string[]
  env?: Record<string, string>
  model?: string
  advice: CliAdvice
}

const authRequired = -32000
const replayPauseMs = 200
const rpcMessage = z.custom<Acp.AnyMessage>((value) => z.object({ jsonrpc: z.string() }).safeParse(value).success)
const rpcError = z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() })

/** Any agent that speaks the Agent Client Protocol on its standard streams. `command` is a shell command. */
export function acpAgent(
  command: string,
  { model, args }: Pick<AgentOptions, 'model' | 'args'>,
  known?: Pick<AcpLaunch, 'advice' | 'env'>,
): Pick<Agent, 'resumes' | 'call'> {
  const advice = { title: `The agent \`${command}\``, login: 'Log in with its own CLI, or set its API key.' }
  const argv = ['/bin/sh', '-c', `${command.trim()} "$@"`, 'sh', ...args]
  return { resumes: true, call: (call) => runAcpRound({ argv, model, advice, ...known }, call) }
}

export async function runAcpRound({ argv, env, model, advice }: AcpLaunch, call: AgentCall): Promise<AgentReply> {
  const acp = await import('@agentclientprotocol/sdk/unstable')
  const round = recordRound(call, advice)
  const { state } = round
  // The agent's cost is a running total, so the conversation carries how much of it has been counted.
  const { id, total } = readConversation(call.conversation)
  const earlier = id && decodeURIComponent(id)
  const updates = createUpdateReader(round, total.cost ?? 0)
  let phase = 'start' as 'start' | 'load' | 'model' | 'prompt'
  let received = 0
  let resumable = earlier

  async function converse(agent: Acp.ClientContext): Promise<Acp.PromptResponse> {
    const about = await agent.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} })
    const place = { cwd: call.workspace, mcpServers: [] }
    if (earlier) phase = 'load'
    const session: Acp.NewSessionResponse = earlier
      ? { ...(await agent.request('session/load', { ...place, sessionId: earlier })), sessionId: earlier }
      : await agent.request('session/new', place)
    const { sessionId } = session
    if (about.agentCapabilities?.loadSession) resumable = sessionId
    // Some agents are still replaying the history when they answer.
    for (let last = -1; earlier && last !== received; await sleep(replayPauseMs)) last = received
    phase = 'model'
    if (model) await chooseModel(agent, session, model)
    phase = 'prompt'
    const answer = await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: call.prompt }] })
    if (answer.usage && !updates.hasCountedCalls()) round.used(tokensOf(answer.usage, about.agentInfo?.name))
    state.hasAnswered = true
    return answer
  }

  const client = acp
    .client({ name: 'tieoff' })
    .onRequest('session/request_permission', ({ params }) => updates.permit(params))
    .onNotification('session/update', ({ params }) => {
      received += 1
      if (phase === 'prompt') updates.add(params.update)
    })
  const { stream, exit, close } = connect(call, argv, env)
  let stopReason: Acp.StopReason | undefined
  try {
    stopReason = (await client.connectWith(stream, converse)).stopReason
  } catch (error) {
    state.failure = failureOf(error)
  }
  // Lets the updates that came with the answer be handled.
  await nextTurn()
  state.hasFinished = stopReason === 'end_turn'
  if (stopReason === 'max_tokens') state.failure = { message: 'context window' }
  if (stopReason || state.failure) round.end()
  close()
  const ended = await exit

  const storedId = resumable && encodeURIComponent(resumable)
  state.conversation = writeConversation({ id: storedId, total: { cost: updates.cost() } })
  if (state.failure && !classifyFailure(state.failure, advice)) {
    if (phase === 'load') return round.lostReply
    if (phase === 'model') {
      const fix = 'Give --model one that it offers, or name the model in its command.'
      return errorReply(`${advice.title} did not take the model ${model}: ${state.failure.message}`, fix)
    }
  }
  return round.reply(ended)
}

/** Starts the agent. Unlike the protocol library's own stream, this one lets it print other lines too. */
function connect(call: AgentCall, argv: string[], env: AcpLaunch['env']) {
  const input = new PassThrough().on('error', () => {})
  const incoming = new PassThrough({ objectMode: true }).on('error', () => {})
  const lines = jsonLines(rpcMessage, (message) => incoming.write(message))
  const exit = call.exec(argv, { input, env, onOutput: lines.onOutput }).finally(async () => {
    lines.end()
    // Closing fails every open request, even one whose answer is still being read.
    await nextTurn()
    incoming.end()
  })
  // A sandbox that does not start is reported once the exit is awaited.
  exit.catch(() => {})
  const stream: Acp.Stream = {
    readable: ReadableStream.from(incoming),
    writable: new WritableStream({ write: (message) => void input.write(`${JSON.stringify(message)}\n`) }),
  }
  return { stream, exit, close: () => input.end() }
}

async function chooseModel(agent: Acp.ClientContext, session: Acp.NewSessionResponse, model: string): Promise<void> {
  const { sessionId, configOptions } = session
  const configId = configOptions?.find(({ category }) => category === 'model')?.id
  if (configId) await agent.request('session/set_config_option', { sessionId, configId, value: model })
  // The protocol's older way.
  else await agent.request('session/set_model', { sessionId, modelId: model })
}

/** The agent's own error, or nothing when the connection only closed. */
function failureOf(error: unknown): AgentFailure | undefined {
  const { data: parsed } = rpcError.safeParse(error)
  if (!parsed) return undefined
  const { code, data } = parsed
  const message = `${messageOf(error)} ${data ? JSON.stringify(data) : ''}`.trim()
  const httpStatus = code >= 400 && code < 600 ? code : undefined
  return { message, status: code === authRequired ? 401 : httpStatus }
}

// The protocol leaves a tool's input and output open. These are the shapes that agents give them.
const commandInput = z.union([
  z.object({ command: z.union([z.string(), z.array(z.string()).transform((all) => all.join(' '))]) }),
  z.object({ commands: z.array(z.string()) }).transform(({ commands }) => ({ command: commands.join('\n') })),
])
/** Qwen Code tells each model call's tokens beside its message, and none for the turn. */
const callUsage = z.object({
  usage: z.object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    totalTokens: z.number(),
    thoughtTokens: z.number().optional(),
    cachedReadTokens: z.number().optional(),
  }),
})
const exitCode = z.union([
  z.object({ exit_code: z.number() }).transform((output) => output.exit_code),
  z.object({ exitCode: z.number() }).transform((output) => output.exitCode),
  z.object({ metadata: z.object({ exit: z.number() }) }).transform((output) => output.metadata.exit),
])

/** Turns one turn's updates into events. `counted` is the cost that earlier rounds reported. */
function createUpdateReader(round: RoundRecorder, counted: number) {
  const tools = new Map<string, Acp.ToolCallUpdate>()
  const [started, ended] = [new Set<string>(), new Set<string>()]
  let cost = counted
  let hasCountedCalls = false
  let messageId: string | null | undefined

  function onTool(change: Acp.ToolCallUpdate, isPermitted = false): void {
    const id = change.toolCallId
    const given = Object.entries(change).filter(([, value]) => value !== null && value !== undefined)
    const tool: Acp.ToolCallUpdate = { ...tools.get(id), ...Object.fromEntries(given), toolCallId: id }
    tools.set(id, tool)
    round.state.hasAnswered = true
    round.flush()
    if (ended.has(id)) return
    const command = tool.kind === 'execute' ? (commandInput.safeParse(tool.rawInput).data?.command ?? tool.title) : ''
    if (tool.status === 'completed' || tool.status === 'failed') {
      ended.add(id)
      if (command) round.ran(command, exitCode.safeParse(tool.rawOutput).data)
      if (tool.status === 'completed') for (const path of editsOf(tool)) round.edited(path)
    } else if (command && !started.has(id) && (isPermitted || tool.status === 'in_progress')) {
      started.add(id)
      round.start(command)
    }
  }

  return {
    cost: () => cost,
    hasCountedCalls: () => hasCountedCalls,
    add(update: Acp.SessionUpdate): void {
      if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') onTool(update)
      if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
        if (update.messageId !== messageId) round.flush()
        messageId = update.messageId
        round.write(update.content.text)
        const usage = callUsage.safeParse(update._meta).data?.usage
        if (usage) round.used({ ...tokensOf(usage), calls: 1 })
        hasCountedCalls ||= usage !== undefined
      }
      if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD' && update.cost.amount > 0) {
        const { amount } = update.cost
        // A total that has fallen was started again by the agent's new process.
        round.used({ cost: amount < cost ? amount : amount - cost })
        cost = amount
      }
    },
    permit({ options, toolCall }: Acp.RequestPermissionRequest): Acp.RequestPermissionResponse {
      // An agent may save a lasting permission among the project's files.
      const option = ['allow_once', 'allow_always'].flatMap((kind) => options.filter((one) => one.kind === kind))[0]
      onTool(toolCall, option !== undefined)
      if (option) return { outcome: { outcome: 'selected', optionId: option.optionId } }
      if (isEdit(toolCall)) round.refused(editsOf(toolCall)[0])
      return { outcome: { outcome: 'cancelled' } }
    },
  }
}

function isEdit({ kind }: Acp.ToolCallUpdate): boolean {
  return kind === 'edit' || kind === 'delete' || kind === 'move'
}

function editsOf(tool: Acp.ToolCallUpdate): string[] {
  const diffs = (tool.content ?? []).filter((item) => item.type === 'diff')
  const places = diffs.length > 0 || !isEdit(tool) ? diffs : (tool.locations ?? [])
  return [...new Set(places.map(({ path }) => path))]
}

/** Agents differ on whether cached and thinking tokens are part of the other counts. Their total shows which. */
export function tokensOf(usage: Acp.Usage, agentName?: string): Usage {
  // It gives only the turn's last request, and unknown is better than too little.
  if (agentName === 'OpenCode') return {}
  const { totalTokens, inputTokens, outputTokens } = usage
  const [cacheRead, cacheWrite] = [usage.cachedReadTokens ?? undefined, usage.cachedWriteTokens ?? undefined]
  const [cached, thought] = [(cacheRead ?? 0) + (cacheWrite ?? 0), usage.thoughtTokens ?? 0]
  const rest = totalTokens - inputTokens - outputTokens
  const isCacheApart = rest === cached || rest === cached + thought || cached > inputTokens
  // Gemini CLI leaves thinking out of its total too.
  const isThoughtApart = rest === (isCacheApart ? cached : 0) + thought || agentName === 'gemini-cli'
  const output = outputTokens + (isThoughtApart ? thought : 0)
  return { input: inputTokens - (isCacheApart ? 0 : cached), output, cacheRead, cacheWrite }
}
