// The agents whose streams hold the model's messages whole.
import { z } from 'zod'
import {
  amount,
  append,
  content,
  flag,
  input,
  type ModelTurn,
  matching,
  maybe,
  type StreamReader,
  type TurnCollector,
  text,
} from './turns.js'

const block = z.object({
  type: z.string(),
  text,
  thinking: text,
  id: text,
  name: text,
  input,
  arguments: input,
  tool_use_id: text,
  is_error: flag,
  content,
})

function addBlocks(turns: TurnCollector, turn: ModelTurn, blocks: z.infer<typeof block>[]): void {
  for (const { id, name, ...each } of blocks) {
    append(turn, 'text', each.text)
    append(turn, 'reasoning', each.thinking)
    if (id && name) turns.call(turn, { id, name, input: { ...each.input, ...each.arguments } })
  }
}

const claudeTokens = maybe(
  z.object({
    input_tokens: amount,
    cache_read_input_tokens: amount,
    cache_creation_input_tokens: amount,
    output_tokens: amount,
  }),
)
const claudeMessage = maybe(z.object({ id: text, model: text, usage: claudeTokens, content: z.array(block).catch([]) }))
const claudeLine = z.object({
  type: z.enum(['assistant', 'user', 'stream_event']),
  parent_tool_use_id: text,
  message: claudeMessage,
  event: maybe(z.object({ message: claudeMessage, usage: claudeTokens })),
})

export const claude: StreamReader = (lines, turns) => {
  const streaming = new Map<string | undefined, string | undefined>()
  // A message comes once for each of its blocks, with counts that may still grow.
  const most = (a: number | undefined, b: number | undefined) => (a === undefined ? b : Math.max(a, b ?? 0))
  const count = (turn: ModelTurn, tokens: z.infer<typeof claudeTokens>) => {
    turn.usage = tokens && {
      input: most(turn.usage?.input, tokens.input_tokens),
      cacheRead: most(turn.usage?.cacheRead, tokens.cache_read_input_tokens),
      cacheWrite: most(turn.usage?.cacheWrite, tokens.cache_creation_input_tokens),
      output: most(turn.usage?.output, tokens.output_tokens),
    }
  }
  for (const { type, message, event, parent_tool_use_id: within } of matching(lines, claudeLine)) {
    if (event?.message) streaming.set(within, event.message.id)
    const tokens = event?.usage ?? event?.message?.usage
    if (tokens) count(turns.named(streaming.get(within)), tokens)
    for (const { tool_use_id: id, content, is_error } of (type === 'user' && message?.content) || [])
      if (id) turns.answer(id, { content, isError: is_error })
    if (type !== 'assistant' || !message) continue
    const turn = Object.assign(turns.named(message.id), { within })
    addBlocks(turns, turn, message.content)
    // Claude Code words its own errors as a model's.
    if (message.model === '<synthetic>') continue
    turn.model = message.model
    if (message.usage) count(turn, message.usage)
  }
}

const piUsage = z.object({
  input: amount,
  output: amount,
  cacheRead: amount,
  cacheWrite: amount,
  cost: maybe(z.object({ total: amount })).transform((cost) => cost?.total || undefined),
})
const piLine = z.object({
  type: z.literal('message_end'),
  message: z.discriminatedUnion('role', [
    z.object({ role: z.literal('assistant'), content: z.array(block), model: text, usage: maybe(piUsage) }),
    z.object({ role: z.literal('toolResult'), toolCallId: z.string(), content, isError: flag }),
  ]),
})

export const pi: StreamReader = (lines, turns) => {
  for (const { message } of matching(lines, piLine)) {
    if (message.role === 'toolResult')
      turns.answer(message.toolCallId, { content: message.content, isError: message.isError })
    else addBlocks(turns, Object.assign(turns.begin(), { model: message.model, usage: message.usage }), message.content)
  }
}

const openHandsLine = z.object({
  kind: z.string(),
  source: z.enum(['agent', 'environment']),
  llm_response_id: text,
  llm_message: maybe(z.object({ content })),
  thought: content,
  reasoning_content: text,
  tool_name: text,
  tool_call_id: text,
  action: input,
  observation: maybe(z.object({ content, is_error: flag, exit_code: amount })),
  error: text,
})

export const openHands: StreamReader = (lines, turns) => {
  for (const line of matching(lines, openHandsLine)) {
    const { kind, tool_call_id: id, tool_name: name, observation, error } = line
    if (id && observation)
      turns.answer(id, { content: observation.content, isError: observation.is_error, exitCode: observation.exit_code })
    if (id && error) turns.answer(id, { content: error, isError: true })
    if (line.source !== 'agent' || !['ActionEvent', 'MessageEvent'].includes(kind)) continue
    const turn = turns.named(line.llm_response_id)
    const { kind: _, ...action } = line.action
    append(turn, 'text', line.llm_message?.content ?? line.thought)
    append(turn, 'reasoning', line.reasoning_content)
    if (id && name) turns.call(turn, { id, name, input: action })
  }
}
