// The agents whose streams give a message in pieces, or only what came of it.
import { z } from 'zod'
import { amount, append, content, input, matching, maybe, type StreamReader, text } from './turns.js'

const codexLine = z.object({
  type: z.enum(['item.started', 'item.completed']),
  item: z.looseObject({
    id: z.string(),
    type: z.string(),
    status: text,
    text,
    aggregated_output: text,
    exit_code: amount,
  }),
})

export const codex: StreamReader = (lines, turns) => {
  for (const { type, item } of matching(lines, codexLine)) {
    const { id, type: name, status, text, aggregated_output, exit_code: exitCode, result, error, ...input } = item
    const isOver = type === 'item.completed'
    if (name === 'agent_message' || name === 'reasoning') {
      if (isOver) append(turns.open(), name === 'reasoning' ? 'reasoning' : 'text', text)
    } else if (name !== 'error') {
      if (!turns.pending(id)) turns.call(turns.open(), { id, name, input })
      const content = aggregated_output ?? ((error ?? result) ? JSON.stringify(error ?? result) : '')
      if (isOver)
        turns.answer(id, { content, exitCode, isError: status === undefined ? undefined : status !== 'completed' })
    }
  }
}

const geminiLine = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content }),
  z.object({ type: z.literal('tool_use'), tool_id: z.string(), tool_name: z.string(), parameters: input }),
  z.object({
    type: z.literal('tool_result'),
    tool_id: z.string(),
    status: text,
    output: text,
    error: maybe(z.object({ message: text })),
  }),
])

export const gemini: StreamReader = (lines, turns) => {
  for (const line of matching(lines, geminiLine)) {
    if (line.type === 'message') turns.open().text += line.content
    if (line.type === 'tool_use')
      turns.call(turns.open(), { id: line.tool_id, name: line.tool_name, input: line.parameters })
    if (line.type !== 'tool_result') continue
    turns.answer(line.tool_id, { content: line.output ?? line.error?.message ?? '', isError: line.status === 'error' })
  }
}

const openCodeExit = maybe(z.object({ exit: amount }))
const openCodeCache = maybe(z.object({ read: amount, write: amount }))
const openCodeLine = z.object({
  sessionID: z.string(),
  part: z.object({
    type: z.string(),
    text,
    tool: text,
    callID: text,
    state: maybe(z.object({ status: text, input, output: text, error: text, metadata: openCodeExit })),
    tokens: maybe(z.object({ input: amount, output: amount, reasoning: amount, cache: openCodeCache })),
    cost: amount,
  }),
})

export const openCode: StreamReader = (lines, turns) => {
  for (const { part } of matching(lines, openCodeLine)) {
    const { type, callID: id, tool: name, state, tokens } = part
    if (type === 'step-start') turns.begin()
    if (type === 'text' || type === 'reasoning') append(turns.last(), type, part.text)
    if (id && name && state) {
      const content = state.output ?? state.error ?? ''
      const result = { content, isError: state.status === 'error', exitCode: state.metadata?.exit }
      turns.call(turns.last(), { id, name, input: state.input, result })
    }
    if (type === 'step-finish' && tokens) {
      const { input, cache } = tokens
      const [output, cost] = [(tokens.output ?? 0) + (tokens.reasoning ?? 0), part.cost || undefined]
      turns.last().usage = { input, cacheRead: cache?.read, cacheWrite: cache?.write, output, cost }
    }
  }
}

const acpText = z.object({ text: z.string() })
const acpPart = z.object({ content: maybe(acpText), path: text, oldText: text, newText: text })
const acpUpdate = z.object({
  sessionUpdate: text,
  toolCallId: text,
  kind: text,
  title: text,
  status: text,
  rawInput: input,
  content: maybe(z.union([acpText, z.array(acpPart)])),
})
const acpLine = z.object({
  jsonrpc: z.string(),
  params: maybe(z.object({ update: maybe(acpUpdate), toolCall: maybe(acpUpdate) })),
  result: maybe(z.object({ stopReason: text })),
})

export const acp: StreamReader = (lines, turns) => {
  const all = matching(lines, acpLine)
  // An agent that loads a conversation tells it all again, before it answers the request to load it.
  const isPrelude = ({ params, result }: z.infer<typeof acpLine>) => !params && result && !result.stopReason
  const isRetold = (index: number) =>
    all.slice(0, index).some(({ params }) => params?.update?.sessionUpdate === 'user_message_chunk')
  const opened = all.findLastIndex(isPrelude)
  for (const { params } of all.slice(isRetold(opened) ? opened : 0)) {
    const update = params?.update ?? params?.toolCall
    if (!update) continue
    const { sessionUpdate, toolCallId: id, kind, title, status, rawInput, content } = update
    const [said, parts] = Array.isArray(content) ? [undefined, content] : [content?.text, []]
    if (said && sessionUpdate === 'agent_message_chunk') turns.open().text += said
    if (said && sessionUpdate === 'agent_thought_chunk') turns.open().reasoning += said
    if (!id) continue
    if (!turns.pending(id)) turns.call(turns.open(), { id, name: kind ?? 'other', input: { title } })
    const { content: _, ...edit } = parts.find(({ path }) => path) ?? {}
    Object.assign(turns.pending(id)?.input ?? {}, edit, rawInput)
    const output = parts.flatMap((part) => part.content?.text ?? []).join('\n')
    if (status === 'completed' || status === 'failed')
      turns.answer(id, { content: output, isError: status === 'failed' })
  }
}
