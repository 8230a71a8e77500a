import { homedir } from 'node:os'
import { join } from 'node:path'
import { z } from 'zod'
import type { Adapter, AgentCall, AgentOptions, AgentReply, CliAdvice } from '../agent.js'
import { type RoundRecorder, recordRound } from '../streams/round-recorder.js'

const advice: CliAdvice = {
  title: 'pi',
  login: "Run `pi` and type /login, or set the provider's API key.",
  permit: 'Turn on its edit and write tools, and look for an extension that blocks them.',
  lostConversation: /No session found/,
}

const usage = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number().optional(),
  cacheWrite: z.number().optional(),
  cost: z.object({ total: z.number() }).optional(),
})
const content = z.array(z.object({ type: z.string(), text: z.string().optional() })).catch([])
const message = z.object({
  role: z.string(),
  content,
  usage: usage.optional().catch(undefined),
  stopReason: z.string().optional(),
  errorMessage: z.string().optional(),
})
const tool = z.object({
  toolCallId: z.string(),
  toolName: z.string(),
  args: z.object({ command: z.string().optional(), path: z.string().optional() }).catch({}),
})
const toolEnd = z.object({
  type: z.literal('tool_execution_end'),
  toolCallId: z.string(),
  isError: z.boolean(),
  result: z.object({ content, structuredContent: z.object({ exit_code: z.number() }).optional().catch(undefined) }),
})
const line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session'), id: z.string() }),
  z.object({ type: z.literal('message_end'), message }),
  tool.extend({ type: z.literal('tool_execution_start') }),
  toolEnd,
  z.object({ type: z.literal('compaction_end'), result: z.object({ usage }) }),
  z.object({ type: z.literal('agent_settled') }),
])
type Message = z.infer<typeof message>
type Tool = z.infer<typeof tool>

export const pi: Adapter = {
  name: 'pi',
  program: 'pi',
  install: 'npm install --global @earendil-works/pi-coding-agent',
  state() {
    const folder = (name: string) => process.env[name]?.replace(/^~(?=\/|$)/, homedir())
    const sessions = folder('PI_CODING_AGENT_SESSION_DIR')
    const own = {
      path: folder('PI_CODING_AGENT_DIR') || '.pi/agent',
      logins: ['auth.json', 'mcp-auth.json'],
      fresh: ['sessions', '*.jsonl', '*.log', '*.lock'],
    }
    return sessions ? [{ path: sessions, fresh: ['*'] }, own] : [own]
  },
  create: (options) => ({ resumes: true, call: (call) => run(options, call) }),
}

async function run({ program, model, args }: AgentOptions, call: AgentCall): Promise<AgentReply> {
  const argv = [
    // Left to itself, pi keeps its sessions where the project's settings say, which may be in the workspace.
    ...[program, '--print', '--mode', 'json', '--session-dir', join(call.scratch, 'sessions')],
    ...(call.conversation ? ['--session', call.conversation] : []),
    ...(model ? ['--model', model] : []),
    ...args,
  ]
  const round = recordRound(call, advice)
  const tools = new Map<string, Tool>()
  const exit = await round.stream({ argv }, line, (event) => {
    switch (event.type) {
      case 'session':
        round.state.conversation = event.id
        return
      case 'message_end':
        return onMessage(event.message, round)
      case 'tool_execution_start':
        tools.set(event.toolCallId, event)
        if (event.toolName === 'bash' && event.args.command) round.start(event.args.command)
        return
      case 'tool_execution_end':
        return onToolEnd(event, tools.get(event.toolCallId), round)
      case 'compaction_end':
        return round.used({ ...event.result.usage, cost: event.result.usage.cost?.total, calls: 1 })
      case 'agent_settled':
        return round.end()
    }
  })
  return round.reply(exit)
}

function onMessage({ role, content, usage, stopReason, errorMessage }: Message, round: RoundRecorder): void {
  const isAnswer = role === 'assistant' && stopReason !== 'error'
  // A tool's result has a usage when the tool itself called a model.
  if (usage) round.used({ ...usage, cost: usage.cost?.total, calls: isAnswer || usage.input > 0 ? 1 : 0 })
  if (role !== 'assistant') return
  round.state.failure = isAnswer ? undefined : { message: errorMessage ?? '' }
  round.state.hasFinished = stopReason === 'stop'
  if (isAnswer) round.say(textOf(content))
}

function onToolEnd({ isError, result }: z.infer<typeof toolEnd>, start: Tool | undefined, round: RoundRecorder): void {
  if (!start) return
  const { toolName, args } = start
  if (toolName === 'bash' && args.command) round.ran(args.command, result.structuredContent?.exit_code)
  if (!['edit', 'write'].includes(toolName) || !args.path) return
  if (!isError) round.edited(args.path)
  else if (/^Tool \w+ not found|^(Tool execution was )?blocked/i.test(textOf(result.content))) round.refused(args.path)
}

function textOf(blocks: z.infer<typeof content>): string {
  return blocks.flatMap(({ type, text }) => (type === 'text' && text ? [text] : [])).join('\n')
}
