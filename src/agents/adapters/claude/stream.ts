import { z } from 'zod'
import type { AgentCall } from '../../agent.js'
import type { AgentFailure } from '../../streams/failures.js'
import type { RoundRecorder } from '../../streams/round-recorder.js'

// A field of an unexpected shape must not cost the rest of its line.
const maybe = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined)
const [text, amount, flag] = [maybe(z.string()), maybe(z.number()), maybe(z.boolean())]

const tokens = z.object({
  input_tokens: amount,
  cache_read_input_tokens: amount,
  cache_creation_input_tokens: amount,
  output_tokens: amount,
})

const models = z.record(
  z.string(),
  z.object({
    inputTokens: amount,
    cacheReadInputTokens: amount,
    cacheCreationInputTokens: amount,
    outputTokens: amount,
    costUSD: amount,
    costBasis: text,
  }),
)

const question = z.object({
  question: z.string(),
  options: maybe(z.array(z.object({ label: z.string(), description: text }))),
})

const toolInput = z.object({
  command: text,
  file_path: text,
  notebook_path: text,
  run_in_background: flag,
  questions: maybe(z.array(question)),
})

const block = z.object({
  type: z.string(),
  text,
  id: text,
  name: text,
  input: maybe(toolInput),
  tool_use_id: text,
  is_error: flag,
  content: text,
})

const message = z.object({ id: text, model: text, usage: maybe(tokens), content: maybe(z.array(block)) })

/** A line of `claude --output-format stream-json`, as far as tieoff reads it. */
export const claudeLine = z.object({
  type: z.string(),
  subtype: text,
  session_id: text,
  parent_tool_use_id: text,
  message: maybe(message),
  event: maybe(z.object({ type: z.string(), message: maybe(message), usage: maybe(tokens) })),
  tool_use_result: maybe(z.object({ backgroundTaskId: text, returnCodeInterpretation: text, interrupted: flag })),
  tool_use_id: text,
  task_id: text,
  error: text,
  error_status: amount,
  rate_limit_info: maybe(z.object({ status: text, resetsAt: amount })),
  is_error: flag,
  result: text,
  errors: maybe(z.array(z.string())),
  terminal_reason: text,
  api_error_status: amount,
  permission_denials: maybe(z.array(z.object({ tool_use_id: z.string() }))),
  modelUsage: maybe(models),
  model_usage_since_last_result: maybe(models),
})

export type ClaudeLine = z.infer<typeof claudeLine>
type ClaudeBlock = z.infer<typeof block>
export type ClaudeTokens = z.infer<typeof tokens>
export type ClaudeModels = z.infer<typeof models>

const editTools = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit']

/** What a tool answers when one of the user's rules for a file, or a hook, forbids the call. */
const ruleDenial = /denied by your permission settings|Permission to (edit|write) .* has been denied|PreToolUse:/

/** The HTTP status that each of Claude Code's names for an error stands for. */
const statuses: Record<string, number> = {
  authentication_failed: 401,
  billing_error: 402,
  rate_limit: 429,
  server_error: 500,
}

/** Turns Claude Code's lines into events, and gathers how the round went. */
export function createLineReader({ emit }: AgentCall, round: RoundRecorder): (line: ClaudeLine) => void {
  const { state } = round
  const tools = new Map<string | undefined, ClaudeBlock>()
  const tasks = new Set<string | undefined>()
  /** The calls that the user meant to forbid, which say nothing of whether the agent may work. */
  const forbidden = new Set<string | undefined>()
  const denied = new Set<string | undefined>()
  let lastError: string | undefined
  let resetAt: Date | undefined

  function readAssistant({ message, error, parent_tool_use_id: parent }: ClaudeLine): void {
    if (!parent) lastError = error
    if (error || message?.model === '<synthetic>') return
    state.hasAnswered = true
    if (!parent) Object.assign(state, { hasFinished: false, failure: undefined })
    for (const block of message?.content ?? []) {
      if (block.text) emit({ type: 'text', text: block.text })
      if (block.text && !parent) state.claim = block.text
      if (block.type === 'tool_use') tools.set(block.id, block)
      const command = commandOf(block)
      if (command) round.start(command)
      // Nobody answers in print mode. An agent that works on has decided for itself.
      if (command || fileOf(block)) state.asked = undefined
      if (block.name === 'AskUserQuestion' && !parent) state.asked = questionsOf(block)
    }
  }

  function readToolResult(result: ClaudeBlock, line: ClaudeLine): void {
    const tool = tools.get(result.tool_use_id)
    const [command, file] = [commandOf(tool), fileOf(tool)]
    if (file && !result.is_error) round.edited(file)
    if (result.is_error && ruleDenial.test(result.content ?? '')) forbidden.add(result.tool_use_id)
    if (denied.has(result.tool_use_id)) noteRefusal(result.tool_use_id)
    if (command) round.ran(command, tool?.input?.run_in_background ? undefined : exitCodeOf(result, line))
  }

  function noteRefusal(id: string | undefined): void {
    const file = fileOf(tools.get(id))
    if (file && !forbidden.has(id)) round.refused(file)
  }

  function readSystem({ subtype, tool_use_id, task_id, error = '', error_status }: ClaudeLine): void {
    if (subtype === 'permission_denied') denied.add(tool_use_id)
    if (subtype === 'task_started') tasks.add(task_id)
    if (subtype === 'task_notification') tasks.delete(task_id)
    if (subtype !== 'api_retry') return
    state.retried = failureOf(error_status ? error : `connection error (${error})`, error_status)
  }

  function readResult(line: ClaudeLine): void {
    for (const denial of line.permission_denials ?? []) noteRefusal(denial.tool_use_id)
    state.hasFinished = !line.is_error
    if (line.is_error) {
      const said = line.errors?.join('\n') || line.result || line.subtype || ''
      const message = line.terminal_reason === 'prompt_too_long' ? `context overflow: ${said}` : said
      const status = lastError === 'billing_error' ? 402 : (line.api_error_status ?? statuses[lastError ?? ''])
      state.failure = failureOf(message, status)
    } else if (line.result) state.claim = line.result
    // While a sub-agent or a command runs in the background, another turn is still to come.
    if (tasks.size === 0) emit({ type: 'end' })
  }

  function failureOf(message: string, status: number | undefined): AgentFailure {
    return { message, status, resetAt: status === 429 ? resetAt : undefined }
  }

  return (line) => {
    const { type, rate_limit_info: limit } = line
    if (type === 'assistant') readAssistant(line)
    if (type === 'system') readSystem(line)
    if (type === 'result') readResult(line)
    if (type === 'user') for (const block of line.message?.content ?? []) readToolResult(block, line)
    if (limit) resetAt = limit.status === 'rejected' && limit.resetsAt ? new Date(limit.resetsAt * 1000) : undefined
  }
}

function commandOf(tool: ClaudeBlock | undefined): string | undefined {
  return tool?.name === 'Bash' ? tool.input?.command : undefined
}

function fileOf(tool: ClaudeBlock | undefined): string | undefined {
  return editTools.includes(tool?.name ?? '') ? (tool?.input?.file_path ?? tool?.input?.notebook_path) : undefined
}

function questionsOf({ input }: ClaudeBlock): string | undefined {
  const texts = input?.questions?.map(({ question, options = [] }) => {
    const items = options.map(({ label, description }) => `- ${label}${description ? `: ${description}` : ''}`)
    return [question, ...items].join('\n')
  })
  return texts?.join('\n\n')
}

function exitCodeOf({ is_error, content = '' }: ClaudeBlock, line: ClaudeLine): number | undefined {
  if (is_error) {
    const code = /^Exit code (\d+)/.exec(content)?.[1]
    return code ? Number(code) : undefined
  }
  // No error either: a command that is still running, and one such as grep whose exit code 1 is an answer.
  const details = line.tool_use_result
  return details?.backgroundTaskId || details?.interrupted || details?.returnCodeInterpretation ? undefined : 0
}
