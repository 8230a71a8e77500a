import { randomUUID } from 'node:crypto'
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { plainText, removePath } from '../../support/index.js'
import type { Adapter, AgentCall, AgentOptions, AgentReply, CliAdvice, Usage } from '../agent.js'
import { readScratch, writeScratch } from '../scratch.js'
import { jsonLines } from '../streams/json-lines.js'
import { type RoundRecorder, recordRound } from '../streams/round-recorder.js'

const advice: CliAdvice = {
  title: 'OpenHands',
  login: 'Run `openhands` and fill in its settings, or set LLM_API_KEY and LLM_MODEL.',
  permit: 'Look at its hooks, in .openhands/hooks.json.',
}

const text = z.string().optional().catch(undefined)
const content = z.array(z.object({ text })).catch([])
const line = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('MessageEvent'),
    source: z.literal('agent'),
    llm_response_id: text,
    llm_message: z.object({ content }),
  }),
  z.object({
    kind: z.literal('ActionEvent'),
    llm_response_id: text,
    thought: content,
    action: z.object({ kind: z.string(), command: text, message: text, is_input: z.boolean().optional() }).nullish(),
  }),
  z.object({
    kind: z.literal('ObservationEvent'),
    observation: z.object({
      kind: z.string(),
      is_error: z.boolean().optional(),
      command: text,
      path: text,
      exit_code: z.number().nullish(),
    }),
  }),
  z.object({ kind: z.literal('UserRejectObservation'), tool_name: z.string() }),
  z.object({ kind: z.literal('ConversationErrorEvent'), code: z.string(), detail: z.string() }),
])
const modelCall = z.object({
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  cache_read_tokens: z.number(),
  cache_write_tokens: z.number(),
})
const metrics = z.object({ accumulated_cost: z.number(), token_usages: z.array(modelCall) })
const savedState = z.object({ stats: z.object({ usage_to_metrics: z.record(z.string(), metrics) }) })
type Metrics = Record<string, z.infer<typeof metrics>>

export const openhands: Adapter = {
  name: 'openhands',
  program: 'openhands',
  install: 'uv tool install openhands --python 3.12',
  state() {
    const { OPENHANDS_PERSISTENCE_DIR: moved, OPENHANDS_CONVERSATIONS_DIR: conversations } = process.env
    // Its cache must be writable, also where the sandbox has no overlays.
    const fresh = ['conversations', 'v1_conversations', 'sessions', 'projects', 'cache', 'logs', '*.db*']
    return [
      ...(conversations ? [{ path: conversations, fresh: ['*'] }] : []),
      ...(moved ? [{ path: moved, fresh }] : []),
      { path: '.openhands', logins: ['auth'], fresh },
    ]
  },
  create(options) {
    const model = options.model ?? process.env.LLM_MODEL
    return { resumes: true, call: (call) => run({ ...options, model }, call) }
  },
}

async function run({ program, model, args }: AgentOptions, call: AgentCall): Promise<AgentReply> {
  // An id that OpenHands does not know starts a new conversation. Its own choice would be printed only at the end.
  const id = call.conversation ?? randomUUID()
  const stateFile = join('conversations', id.replaceAll('-', ''), 'base_state.json')
  const readMetrics = () => readScratch(call, stateFile, savedState)?.stats.usage_to_metrics
  const round = recordRound(call, advice)
  const before = readMetrics()
  if (call.conversation && !before) return round.lostReply

  const argv = [
    ...[program, '--headless', '--json', '--resume', id, '--file', writeScratch(call, 'request.md', call.prompt)],
    ...(model ? ['--override-with-envs'] : []),
    ...args,
  ]
  const env = {
    OPENHANDS_CONVERSATIONS_DIR: join(call.scratch, 'conversations'),
    OPENHANDS_WORK_DIR: call.workspace,
    OPENHANDS_SUPPRESS_BANNER: '1',
    PYTHONUNBUFFERED: '1',
    // A tmux server shared with another OpenHands would run commands outside this sandbox. Socket paths must be short.
    TMUX_TMPDIR: mkdtempSync('/tmp/tieoff-tmux-'),
    ...(model && { LLM_MODEL: model }),
  }
  const responses = new Set<string>()
  const lines = jsonLines(line, (event) => {
    if ('llm_response_id' in event && event.llm_response_id) responses.add(event.llm_response_id)
    onEvent(event, round)
  })
  let tail = ''
  const onOutput = (text: string, stream: string) => {
    if (stream !== 'stdout') return
    lines.write(text)
    // No event marks the end: a stop hook may send the agent back to work after its last message.
    tail = tail.slice(-100) + text
    if (plainText(tail).includes('\nAgent finished\n')) round.end()
  }
  const exit = await call.exec(argv, { env, onOutput }).finally(() => removePath(env.TMUX_TMPDIR))
  lines.end()

  const after = readMetrics()
  const usage = usageBetween(before ?? {}, after ?? {})
  // Totals are saved only as a turn ends, so a turn that was cut short has lost its tokens.
  round.used({ ...usage, calls: Math.max(usage.calls ?? 0, responses.size) })
  if (after) round.state.conversation = id
  const unset = /requires existing settings|Missing required environment variable.*/.exec(exit.stdout)
  if (unset && !round.state.hasAnswered) round.state.failure = { message: unset[0], status: 401 }
  return round.reply(exit)
}

function onEvent(event: z.infer<typeof line>, round: RoundRecorder): void {
  const { state } = round
  switch (event.kind) {
    case 'MessageEvent':
      round.say(textOf(event.llm_message.content))
      state.hasFinished = true
      return
    case 'ActionEvent': {
      const { kind, command, message = '', is_input } = event.action ?? {}
      round.say(textOf(event.thought))
      state.hasFinished = kind === 'FinishAction'
      if (kind === 'FinishAction') round.say(message)
      if (kind === 'TerminalAction' && command && !is_input) round.start(command)
      return
    }
    case 'ObservationEvent': {
      const { kind, is_error, command, path, exit_code } = event.observation
      if (kind === 'TerminalObservation' && command) round.ran(command, exit_code === -1 ? undefined : exit_code)
      if (kind === 'FileEditorObservation' && path && !is_error && command !== 'view') round.edited(path)
      return
    }
    case 'UserRejectObservation':
      if (event.tool_name === 'file_editor') round.refused()
      return
    case 'ConversationErrorEvent':
      state.failure = { message: `${event.code}: ${event.detail}` }
      round.end()
  }
}

function textOf(blocks: z.infer<typeof content>): string {
  return blocks.map(({ text = '' }) => text).join('\n')
}

/** OpenHands keeps totals for the whole conversation: one for the agent, one for its condenser and one a sub-agent. */
function usageBetween(before: Metrics, after: Metrics): Usage {
  const total = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, calls: 0, cost: 0 }
  for (const [name, { accumulated_cost, token_usages }] of Object.entries(after)) {
    total.cost += accumulated_cost - (before[name]?.accumulated_cost ?? 0)
    for (const used of token_usages.slice(before[name]?.token_usages.length ?? 0)) {
      total.input += used.prompt_tokens - used.cache_read_tokens - used.cache_write_tokens
      total.output += used.completion_tokens
      total.cacheRead += used.cache_read_tokens
      total.cacheWrite += used.cache_write_tokens
      total.calls += 1
    }
  }
  return total
}
